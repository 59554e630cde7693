package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.display.Display;
import dev.lockstep.cli.display.TransferBar;
import dev.lockstep.client.JobStatus;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.Plan;
import dev.lockstep.store.Jobs;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep submit}. */
@Command(name = "submit", description = "Store a job on the cluster, and print its id.")
public final class SubmitCommand extends Subcommand {
    @Parameters(paramLabel = "FILE", description = "The job file, or - for standard input.")
    private String file;

    @Mixin
    private JobFileArguments arguments;

    @Option(names = "--id", paramLabel = "ID", description = "The job's id. The same id twice is one job.")
    private @Nullable String id;

    @Option(names = "--wait", description = "Then show its progress until it ends, and exit 1 unless it succeeds.")
    private boolean waits;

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
            if (!waits) {
                report(Map.of("id", job), () -> terminal().println(job));
                return ExitCode.SUCCESS;
            }
            if (options().json()) {
                terminal().note("submitted " + job);
            } else {
                terminal().println(job);
            }
            try (Display display = Display.on(terminal(), options().hints())) {
                JobStatus end = JobFollower.follow(connection, job, display);
                display.showResult(end, Instant.now());
                JobFollower.suggestFetch(end, display, options().hints());
                report(end, () -> {});
                return JobFollower.exitCode(end);
            }
        }
    }
}
