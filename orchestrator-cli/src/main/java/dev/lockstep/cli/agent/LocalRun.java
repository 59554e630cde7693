package dev.lockstep.cli.agent;

import com.google.common.io.CountingOutputStream;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Hints;
import dev.lockstep.cli.common.Signals;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.cli.display.Display;
import dev.lockstep.cli.jobs.JobFollower;
import dev.lockstep.cli.jobs.JsonArray;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.internal.Json;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.files.Transfer;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.logs.LogAccess;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One {@code lockstep run}: starts the workers, submits the job, follows it, and prints its output. */
final class LocalRun {
    /**
     * The first signal cancels the job, the second also cancels {@code when: always} phases, and the third exits at
     * once.
     */
    private static final int LAST_SIGNAL = 3;

    private final Connection connection;
    private final LocalWorkers workers;
    private final Display display;
    private final Terminal terminal;
    private final Request request;
    private int signals;
    private boolean submitted;

    /**
     * What the user asked for.
     *
     * @param retryCommand the command line that continues the job if it fails
     * @param logs null unless they are to be shown
     */
    record Request(
            String retryCommand,
            Hints hints,
            Submission submission,
            boolean retry,
            boolean force,
            boolean json,
            @Nullable LogAccess logs) {}

    LocalRun(Connection connection, LocalWorkers workers, Display display, Terminal terminal, Request request) {
        this.connection = connection;
        this.workers = workers;
        this.display = display;
        this.terminal = terminal;
        this.request = request;
    }

    int execute() throws IOException, InterruptedException {
        Signals.onStop(this::onSignal);
        Operations operations =
                connection.operations(Transfer.Observer.NONE, note -> display.note("lockstep: " + note));
        operations.abandonUnfinished();
        try (workers;
                display) {
            workers.start();
            operations.awaitEmptyInbox();
            Optional<String> job = submit(operations);
            if (job.isEmpty()) {
                return ExitCode.FAILED;
            }
            JobStatus end = follow(job.get());
            printResult(end);
            finishOtherJobs();
            return JobFollower.exitCode(end);
        } catch (InterruptedException e) {
            workers.requireHealthy();
            throw e;
        }
    }

    /** Submits or retries the job, and returns its id. Returns nothing if a signal came first. */
    private synchronized Optional<String> submit(Operations operations) {
        if (signals > 0) {
            return Optional.empty();
        }
        submitted = true;
        JobSpec spec = request.submission().spec();
        List<String> missing = workers.optionsNeededBy(spec);
        if (!missing.isEmpty()) {
            display.note("lockstep: this job needs more than the run has; add " + String.join(" ", missing));
        }
        if (!request.retry()) {
            return Optional.of(operations.submit(request.submission(), null));
        }

        return Optional.of(operations
                .retry(spec.name(), request.submission(), request.force())
                .id());
    }

    private JobStatus follow(String job) throws InterruptedException {
        JobStatus end = JobFollower.follow(connection, job, display, request.logs());
        display.showResult(end, Instant.now());
        return end;
    }

    private void printResult(JobStatus end) throws IOException {
        JsonArray lines = new JsonArray(terminal, "  ");
        if (request.json()) {
            // The output may be larger than the heap, so it is streamed as the last field.
            String status = Json.pretty(end);
            terminal.print(status.substring(0, status.lastIndexOf('\n')) + ",\n  \"output\": ");
        }
        CountingOutputStream output = new CountingOutputStream(request.json() ? lines.ofLines(true) : terminal.out());
        boolean hasOutput =
                request.submission().spec().phases().stream().anyMatch(phase -> phase.when() == PhaseSpec.When.SUCCESS);
        if (end.state() == JobState.SUCCEEDED && hasOutput) {
            connection.reads().output(end.id(), null, null, output);
        }
        if (request.json()) {
            lines.end();
            terminal.println("}");
        }
        terminal.flush();
        if (output.getCount() == 0 && request.logs() == null) {
            display.note("See what the tasks printed: " + request.hints().command("logs " + Text.shellWord(end.id())));
        }
        JobFollower.suggestFetch(end, display, request.hints());
        if (end.state() != JobState.SUCCEEDED) {
            display.note("Continue where it stopped:  " + request.retryCommand());
        }
    }

    /** Waits for other jobs that were submitted to this run's cluster, since they have no other workers. */
    private void finishOtherJobs() throws InterruptedException {
        for (List<String> others = connection.reads().unfinished();
                !others.isEmpty();
                others = connection.reads().unfinished()) {
            display.note("Waiting for " + Text.printable(others.get(0)) + ", which was submitted to this run.");
            follow(others.get(0));
        }
    }

    private void onSignal() {
        synchronized (this) {
            if (++signals == LAST_SIGNAL) {
                // The watchdog kills the tasks that are still running.
                Runtime.getRuntime().halt(ExitCode.FAILED);
            }
            if (!submitted) {
                return;
            }
            display.note(
                    signals == 1 ? "Cancelling; once more also stops 'when: always' phases." : "Stopping everything.");
        }
        connection.operations().cancelUnfinished();
    }
}
