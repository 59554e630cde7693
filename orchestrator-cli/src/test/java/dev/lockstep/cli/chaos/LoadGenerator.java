package dev.lockstep.cli.chaos;

import com.google.common.collect.Iterators;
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
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps the cluster busy: it submits jobs, records their outcomes, fetches their artifacts and deletes them. Its thread is a daemon, so that it
 * cannot keep the JVM of a failed run alive.
 */
final class LoadGenerator {
    private static final int JOBS_AT_ONCE = 8;

    /** So many succeeded jobs with artifacts are kept before the oldest is fetched, so that faults hit their files. */
    private static final int JOBS_KEPT = 2;

    private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);
    private static final Duration FINISH_TIMEOUT = Duration.ofMinutes(3);

    private final Operator operator;
    private final Fetcher fetcher;
    private final Random random;
    private final Map<String, JobOutcome> jobs = new LinkedHashMap<>();
    private final Set<Success> successes = new HashSet<>();
    private final Set<String> open = new LinkedHashSet<>();
    private final Set<Task> unprotected = new HashSet<>();
    private final List<String> unfetched = new ArrayList<>();
    private final Set<String> retried = new HashSet<>();
    private final Iterator<ChaosJob> kindsWithGrace = Iterators.cycle(ChaosJob.withGrace());
    private final CompletableFuture<Void> submitting;
    private volatile boolean stopping;

    LoadGenerator(Operator operator, Fetcher fetcher, Random random) {
        this.fetcher = fetcher;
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
                ChaosJob workload = nextKind();
                String id = operator.submit(workload.id(jobs.size() + 1), workload.yaml());
                jobs.put(id, new JobOutcome(JobOutcome.Kind.UNFINISHED, "just submitted"));
                open.add(id);
            }
            pollOpenJobs();
            fetchAllBut(JOBS_KEPT);
        }
    }

    /** One job with artifacts and one with a grace are always open, so that every fault may meet a transfer and a grace. */
    private ChaosJob nextKind() {
        if (open.stream().map(ChaosJob::of).noneMatch(ChaosJob.withGrace()::contains)) {
            return kindsWithGrace.next();
        }
        if (open.stream().allMatch(job -> ChaosJob.stepsToFetch(job).isEmpty())) {
            return random.nextBoolean() ? ChaosJob.FILES : ChaosJob.ROUNDS;
        }
        return ChaosJob.values()[random.nextInt(ChaosJob.values().length)];
    }

    boolean hasFailed() {
        return submitting.isCompletedExceptionally();
    }

    /** Stops submitting, and waits for the open jobs to end. Read the results only after this. */
    void finish() {
        stopping = true;
        submitting.join();
        Instant deadline = Instant.now().plus(FINISH_TIMEOUT);
        while (!(open.isEmpty() && unfetched.isEmpty()) && Instant.now().isBefore(deadline)) {
            pollOpenJobs();
            fetchAllBut(0);
        }
    }

    Map<String, JobOutcome> jobs() {
        return jobs;
    }

    Set<Success> successes() {
        return successes;
    }

    Set<Task> unprotected() {
        return unprotected;
    }

    /** A fetch may fail while a holder is away, so it is tried again later, unless the only copy may be lost. */
    private void fetchAllBut(int newest) {
        for (String job : List.copyOf(unfetched.subList(0, Math.max(0, unfetched.size() - newest)))) {
            Optional<String> failure = fetcher.fetch(job);
            jobs.put(job, new JobOutcome(JobOutcome.Kind.SUCCEEDED, failure.orElse("")));
            if (failure.isEmpty()
                    || unprotected.stream().anyMatch(task -> task.job().equals(job))) {
                unfetched.remove(job);
                operator.delete(job);
            }
        }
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
            if (Testbed.FRAGILE_AGENT.equals(shown.worker())
                    && shown.warnings().stream().anyMatch(warning -> warning.contains("no second copy"))) {
                unprotected.add(task);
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
            if (status.state() == JobState.SUCCEEDED
                    && !ChaosJob.stepsToFetch(job).isEmpty()) {
                unfetched.add(job);
            } else {
                operator.delete(job);
            }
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
        return new JobOutcome(kindOfFailure(reasons), status.reason() + " " + reasons);
    }

    private static JobOutcome.Kind kindOfFailure(List<String> reasons) {
        List<String> others = reasons.stream()
                .filter(reason -> !reason.matches(".*(lost with its worker 3 times|on_lost: fail).*"))
                .toList();
        if (others.isEmpty()) {
            return reasons.isEmpty() ? JobOutcome.Kind.FAILED : JobOutcome.Kind.GAVE_UP;
        }
        return others.stream().allMatch(reason -> reason.matches(".*cannot read .*(no longer has|is damaged).*"))
                ? JobOutcome.Kind.LOST_FILES
                : JobOutcome.Kind.FAILED;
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
