package dev.lockstep.cli.cluster;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.display.TransferBar;
import dev.lockstep.client.artifacts.HandOver;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code lockstep drain} and {@code lockstep undrain}. */
public abstract class DrainCommand extends Subcommand {
    @Parameters(paramLabel = "WORKER", description = "The worker's name.")
    String worker;

    /** {@code lockstep drain}. */
    @Command(
            name = "drain",
            description = {
                "Let a worker finish its tasks and take no more, even after a restart.",
                "The files that it holds are copied to other agents."
            })
    public static final class Drain extends DrainCommand {
        @Override
        protected int execute() {
            try (Connection connection = Connection.toLive(options())) {
                HandOver.Result result;
                try (TransferBar bar = new TransferBar(terminal())) {
                    result = connection.files().handOver(bar).drain(worker);
                }
                report(Map.of("name", worker, "drained", true, "hand_over", result), () -> {
                    terminal().println(Text.printable(worker) + " takes no more tasks");
                    result.files().forEach(held -> terminal().println(describe(held)));
                    if (result.complete() && result.heldBytes() > 0) {
                        terminal()
                                .println("other agents have all the files that it holds ("
                                        + Text.size(result.heldBytes()) + ")");
                    }
                });
                result.problems().forEach(problem -> terminal().note("lockstep: " + Text.printable(problem)));
                if (!result.complete()) {
                    terminal()
                            .note("lockstep: files may be lost with " + Text.printable(worker)
                                    + "; drain it again when another agent can take them");
                }
                return ExitCode.SUCCESS;
            }
        }

        private static String describe(HandOver.Held held) {
            List<String> parts = new ArrayList<>();
            if (held.onlyHereBytes() > 0) {
                parts.add("it alone held " + Text.size(held.onlyHereBytes()));
            }
            if (held.copiedBytes() > 0) {
                parts.add("copied " + Text.size(held.copiedBytes()) + " to other agents");
            }
            if (held.leftBytes() > 0) {
                parts.add(Text.size(held.leftBytes()) + " has no other copy");
            }
            return "  " + (held.job() == null ? "files sent with jobs" : Text.printable(held.job())) + ": "
                    + String.join("; ", parts);
        }
    }

    /** {@code lockstep undrain}. */
    @Command(name = "undrain", description = "Let a drained worker take tasks again.")
    public static final class Undrain extends DrainCommand {
        @Override
        protected int execute() {
            try (Connection connection = Connection.toLive(options())) {
                connection.operations().undrain(worker);
                report(
                        Map.of("name", worker, "drained", false),
                        () -> terminal().println(Text.printable(worker) + " takes tasks again"));
                return ExitCode.SUCCESS;
            }
        }
    }
}
