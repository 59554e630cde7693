package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code lockstep rerun}. */
@Command(name = "rerun", description = "Store a new job from a stored one, with its files, and print its id.")
public final class RerunCommand extends SubmittingCommand {
    @Parameters(paramLabel = "JOB", description = "A job's id, or a name for its latest run.")
    private String job;

    @Mixin
    private JobFileArguments arguments;

    @Override
    protected int execute() throws InterruptedException {
        try (Connection connection = Connection.toLive(options())) {
            return onSubmitted(connection, connection.operations().rerun(job, arguments.params()));
        }
    }
}
