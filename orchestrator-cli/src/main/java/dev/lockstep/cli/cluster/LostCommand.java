package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.client.internal.LostWorker;
import dev.lockstep.value.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lockstep lost}. */
@Command(
        name = "lost",
        description = {
            "Stop waiting for a silent worker whose host is dead, so that its tasks move now.",
            "If the host is only cut off, they then run in two places until their grace ends."
        })
public final class LostCommand extends Subcommand {
    @Parameters(paramLabel = "WORKER", description = "The worker's name.")
    String worker;

    @Override
    protected int execute() {
        try (Connection connection = Connection.toLive(options())) {
            LostWorker lost = connection.operations().declareLost(worker);
            report(
                    lost,
                    () -> terminal()
                            .println(Text.printable(worker) + " is lost, with " + Text.count(lost.tasks(), "task")));
            return ExitCode.SUCCESS;
        }
    }
}
