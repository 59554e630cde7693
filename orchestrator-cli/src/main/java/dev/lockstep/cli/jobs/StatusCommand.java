package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.display.StatusReport;
import dev.lockstep.client.JobStatus;
import java.time.Instant;
import picocli.CommandLine.Command;

/** {@code lockstep status}. */
@Command(name = "status", description = "Show a job's phases, running tasks and failures, and why it waits.")
public final class StatusCommand extends JobCommand {
    @Override
    protected int execute() {
        try (Connection connection = Connection.toInspect(options())) {
            JobStatus status = connection.reads().status(job);
            report(
                    status,
                    () -> terminal()
                            .println(StatusReport.of(
                                    status, Instant.now(), options().hints())));
            return ExitCode.SUCCESS;
        }
    }
}
