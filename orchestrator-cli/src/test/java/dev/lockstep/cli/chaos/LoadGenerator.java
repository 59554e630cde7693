package dev.lockstep.cli.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.cli.chaos.RunHistory.JobOutcome;
import dev.lockstep.cli.chaos.RunHistory.Success;
import dev.lockstep.cli.harness.Journal.Task;
import dev.lockstep.cli.harness.Operator;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.client.internal.NoSuchJobException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps the cluster busy: it submits jobs, records their outcomes and deletes them. Its thread is a daemon, so that it
 * cannot keep the JVM of a failed run alive.
 */
final class LoadGenerator {
    private static final int JOBS_AT_ONCE = 8;
    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
    private static final Duration FINISH_TIMEOUT = Duration.ofMinutes(3);

    private final Operator operator;
    private final Random random;
    private final Map<String, JobOutcome> jobs = new LinkedHashMap<>();
    private final Set<Success> successes = new HashSet<>();
    private final Set<String> open = new LinkedHashSet<>();
    private final Set<String> retried = new HashSet<>();
    private final CompletableFuture<Void> submitting;
    private volatile boolean stopping;

    LoadGenerator(Operator operator, Random random) {
        this.operator = operator;
        this.random = random;
        this.submitting = CompletableFuture.runAsync(this::submitUntilStopped, work -> {
            Thread thread = new Thread(work, "load");
            thread.setDaemon(true);
            thread.start();
        });
    }

    private void submitUntilStopped() {
        while (!stopping) {
            while (open.size() < JOBS_AT_ONCE) {
                ChaosJob workload = ChaosJob.values()[random.nextInt(ChaosJob.values().length)];
                String id = operator.submit(workload.id(jobs.size() + 1), workload.yaml());
                jobs.put(id, new JobOutcome(JobOutcome.Kind.UNFINISHED, "just submitted"));
                open.add(id);
            }
            pollOpenJobs();
        }
    }

    boolean hasFailed() {
        return submitting.isCompletedExceptionally();
    }

    /** Stops submitting, and waits for the open jobs to end. Read the results only after this. */
    void finish() {
        stopping = true;
        submitting.join();
        Instant deadline = Instant.now().plus(FINISH_TIMEOUT);
        while (!open.isEmpty() && Instant.now().isBefore(deadline)) {
            pollOpenJobs();
        }
    }

    Map<String, JobOutcome> jobs() {
        return jobs;
    }

    Set<Success> successes() {
        return successes;
    }

    private void pollOpenJobs() {
        Uninterruptibles.sleepUninterruptibly(POLL_INTERVAL);
        for (String job : List.copyOf(open)) {
            try {
                poll(job);
            } catch (NoSuchJobException e) {
                // It stays open: a server that lags behind may not have it yet.
                jobs.put(job, new JobOutcome(JobOutcome.Kind.MISSING, ""));
            }
        }
    }

    private void poll(String job) {
        JobStatus status = operator.status(job);
        List<TaskStatus> tasks = operator.tasks(job);
        for (TaskStatus shown : tasks) {
            Task task = new Task(job, shown.round(), shown.phase(), shown.index());
            // A gang's outcomes are accepted as a whole.
            boolean accepted = ChaosJob.ruleOf(task) != ChaosJob.Rule.GANG || status.state() == JobState.SUCCEEDED;
            if (shown.state() == TaskState.SUCCEEDED && accepted) {
                successes.add(new Success(task, shown.attempt()));
            }
        }
        if (status.state() == JobState.FAILED && hasOnlyPlannedFailure(tasks)) {
            jobs.put(job, new JobOutcome(JobOutcome.Kind.UNFINISHED, "its retry has not taken effect"));
            if (retried.add(job)) {
                operator.retry(job, ChaosJob.of(job).correctedYaml());
            }
            return;
        }
        jobs.put(job, outcomeOf(status, tasks));
        if (status.state().isFinished()) {
            open.remove(job);
            operator.delete(job);
        }
    }

    private static JobOutcome outcomeOf(JobStatus status, List<TaskStatus> tasks) {
        if (!status.state().isFinished()) {
            return new JobOutcome(JobOutcome.Kind.UNFINISHED, status.toString());
        }
        if (status.state() == JobState.SUCCEEDED) {
            return new JobOutcome(JobOutcome.Kind.SUCCEEDED, "");
        }
        List<String> reasons = tasks.stream()
                .filter(task -> task.state() == TaskState.FAILED && !isPlannedFailure(task))
                .map(task -> String.valueOf(task.reason()))
                .toList();
        boolean lost = !reasons.isEmpty()
                && reasons.stream()
                        .allMatch(reason -> reason.matches(".*(lost with its worker 3 times|on_lost: fail).*"));
        return new JobOutcome(lost ? JobOutcome.Kind.GAVE_UP : JobOutcome.Kind.FAILED, status.reason() + " " + reasons);
    }

    private static boolean hasOnlyPlannedFailure(List<TaskStatus> tasks) {
        List<TaskStatus> failed =
                tasks.stream().filter(task -> task.state() == TaskState.FAILED).toList();
        return failed.size() == 1 && isPlannedFailure(failed.get(0));
    }

    private static boolean isPlannedFailure(TaskStatus task) {
        return Objects.equals(task.exitCode(), ChaosJob.PLANNED_EXIT);
    }
}
