package dev.lockstep.cli.jobs;

import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Signals;
import dev.lockstep.cli.common.Subcommand;
import dev.lockstep.cli.display.Display;
import dev.lockstep.cli.logs.LogsCommand;
import dev.lockstep.client.JobStatus;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.Map;
import picocli.CommandLine.Option;

/** A command that stores a new job, prints its id, and with {@code --wait} shows it until it ends. */
public abstract class SubmittingCommand extends Subcommand {
    @Option(
            names = "--wait",
            order = 50,
            description = "Then show its progress until it ends, and exit 1 unless it succeeds.")
    private boolean waits;

    @Option(names = "--logs", order = 51, description = "As --wait, and print the tasks' logs as they come.")
    private boolean logs;

    /** Returns the exit code. */
    protected final int onSubmitted(Connection connection, String job) throws InterruptedException {
        if (!waits && !logs) {
            report(Map.of("id", job), () -> terminal().println(job));
            return ExitCode.SUCCESS;
        }
        Signals.Hook onSignal = Signals.beforeExit(() -> terminal()
                .note("\nlockstep: " + job + " goes on. To stop it: "
                        + options().hints().command("cancel " + Text.shellWord(job))));

        if (options().json()) {
            terminal().note("submitted " + job);
        } else {
            terminal().println(job);
        }
        try (Display display = Display.on(terminal(), options().hints())) {
            JobStatus end = JobFollower.follow(connection, job, display, logs ? LogsCommand.access(options()) : null);
            display.showResult(end, Instant.now());
            JobFollower.suggestFetch(end, display, options().hints());
            report(end, () -> {});
            return JobFollower.exitCode(end);
        } finally {
            onSignal.remove();
        }
    }
}
