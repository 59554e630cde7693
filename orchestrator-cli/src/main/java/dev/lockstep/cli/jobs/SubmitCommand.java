package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.display.TransferBar;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.Plan;
import dev.lockstep.store.Jobs;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep submit}. */
@Command(name = "submit", description = "Store a job on the cluster, and print its id.")
public final class SubmitCommand extends SubmittingCommand {
    @Parameters(paramLabel = "FILE", description = "The job file, or - for standard input.")
    private String file;

    @Mixin
    private JobFileArguments arguments;

    @Option(names = "--id", paramLabel = "ID", description = "The job's id. The same id twice is one job.")
    private @Nullable String id;

    @Override
    protected int execute() throws InterruptedException {
        Plan plan = arguments.plan(file);
        Submission submission = plan.submission();
        try (Connection connection = Connection.toLive(options())) {
            JobFileArguments.warn(terminal(), plan, connection);
            if (id != null && new Jobs(connection.tree()).withId(id).isPresent()) {
                terminal().note("lockstep: job " + id + " exists already, so nothing new is stored");
            }
            String job;
            try (TransferBar bar = new TransferBar(terminal())) {
                job = connection.operations(bar, bar::note).submit(submission, id);
            }
            return onSubmitted(connection, job);
        }
    }
}
