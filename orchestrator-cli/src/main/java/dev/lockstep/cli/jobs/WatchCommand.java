package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.display.Display;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.internal.Json;
import dev.lockstep.client.internal.WatchedValue;
import picocli.CommandLine.Command;

/** {@code lockstep watch}. */
@Command(
        name = "watch",
        description = {
            "Show a job's progress until it ends, and then its status.",
            "Exits 1 unless the job succeeds. With -o json, prints its status on one line at every change."
        })
public final class WatchCommand extends JobCommand {
    @Override
    protected int execute() throws InterruptedException {
        try (Connection connection = Connection.toInspect(options())) {
            JobFollower.requireCanFinish(connection, job);
            if (options().json()) {
                return JobFollower.exitCode(printChanges(connection));
            }
            JobStatus end;
            try (Display display = Display.on(terminal(), options().hints())) {
                end = JobFollower.follow(connection, job, display);
            }
            printStatus(end);
            return JobFollower.exitCode(end);
        }
    }

    private JobStatus printChanges(Connection connection) throws InterruptedException {
        connection.noteOutages(terminal()::note);
        try (WatchedValue<JobStatus> live = connection.reads().watch(job)) {
            return live.forEachUntil(
                    status -> status.state().isFinished(), status -> terminal().println(Json.line(status)));
        }
    }
}
