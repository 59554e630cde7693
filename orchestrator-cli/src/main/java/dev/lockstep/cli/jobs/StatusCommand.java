package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import picocli.CommandLine.Command;

/** {@code lockstep status}. */
@Command(name = "status", description = "Show a job's phases, running tasks and failures, and why it waits.")
public final class StatusCommand extends JobCommand {
    @Override
    protected int execute() {
        try (Connection connection = Connection.toInspect(options())) {
            printStatus(connection.reads().status(job));
            return ExitCode.SUCCESS;
        }
    }
}
