package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.internal.WatchedValue;
import dev.lockstep.value.Text;
import java.time.Duration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code lockstep wait}. */
@Command(
        name = "wait",
        description = {"Wait until a job ends, and show its status.", "Exits 1 unless the job succeeds."})
public final class WaitCommand extends JobCommand {
    @Option(names = "--timeout", paramLabel = "D", description = "Give up after this long, with exit code 124.")
    private Duration timeout = WatchedValue.FOREVER;

    @Override
    protected int execute() throws InterruptedException {
        try (Connection connection = Connection.toInspect(options())) {
            JobFollower.requireCanFinish(connection, job);
            connection.noteOutages(terminal()::note);
            JobStatus status = connection.reads().awaitEnd(job, timeout);
            printStatus(status);
            if (status.state().isFinished()) {
                return JobFollower.exitCode(status);
            }
            terminal()
                    .note("lockstep: " + status.id() + " is still " + StatusText.of(status.state()) + " after "
                            + Text.duration(timeout));
            return ExitCode.TIMED_OUT;
        }
    }
}
