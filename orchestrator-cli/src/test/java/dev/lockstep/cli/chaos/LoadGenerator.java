package dev.lockstep.cli.chaos;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.cli.chaos.Evidence.Fate;
import dev.lockstep.cli.chaos.Evidence.Success;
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
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Keeps the cluster busy, on a thread of its own: it submits jobs, notes what becomes of them, and deletes them. */
final class LoadGenerator {
    private static final int JOBS_AT_ONCE = 8;
    private static final Duration LOOK_INTERVAL = Duration.ofSeconds(1);
    private static final Duration TIME_TO_END = Duration.ofMinutes(3);

    private final Operator operator;
    private final Random random;
    private final Map<String, Fate> jobs = new LinkedHashMap<>();
    private final Set<Success> successes = new HashSet<>();
    private final Set<String> open = new LinkedHashSet<>();
    private final CompletableFuture<Void> submitting;
    private volatile boolean stopping;

    LoadGenerator(Operator operator, Random random) {
        this.operator = operator;
        this.random = random;
        this.submitting = CompletableFuture.runAsync(this::keepBusy, work -> {
            Thread thread = new Thread(work, "traffic");
            thread.setDaemon(true);
            thread.start();
        });
    }

    private void keepBusy() {
        while (!stopping) {
            while (open.size() < JOBS_AT_ONCE) {
                ChaosJob workload = ChaosJob.values()[random.nextInt(ChaosJob.values().length)];
                String id = operator.submit(workload.id(jobs.size() + 1), workload.yaml());
                jobs.put(id, new Fate(Fate.Kind.UNFINISHED, "just submitted"));
                open.add(id);
            }
            lookAtOpenJobs();
        }
    }

    boolean hasBrokenDown() {
        return submitting.isCompletedExceptionally();
    }

    /** Submits no more, and gives the jobs their time to end. Only then may the results be read. */
    void finish() {
        stopping = true;
        submitting.join();
        Instant deadline = Instant.now().plus(TIME_TO_END);
        while (!open.isEmpty() && Instant.now().isBefore(deadline)) {
            lookAtOpenJobs();
        }
    }

    Map<String, Fate> jobs() {
        return jobs;
    }

    Set<Success> successes() {
        return successes;
    }

    private void lookAtOpenJobs() {
        Uninterruptibles.sleepUninterruptibly(LOOK_INTERVAL);
        for (String job : List.copyOf(open)) {
            try {
                lookAt(job);
            } catch (NoSuchJobException e) {
                // It stays open: a server that lags behind may not have it yet.
                jobs.put(job, new Fate(Fate.Kind.MISSING, ""));
            }
        }
    }

    private void lookAt(String job) {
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
        jobs.put(job, fateOf(status, tasks));
        if (status.state().isFinished()) {
            open.remove(job);
            operator.delete(job);
        }
    }

    private static Fate fateOf(JobStatus status, List<TaskStatus> tasks) {
        if (!status.state().isFinished()) {
            return new Fate(Fate.Kind.UNFINISHED, status.toString());
        }
        if (status.state() == JobState.SUCCEEDED) {
            return new Fate(Fate.Kind.SUCCEEDED, "");
        }
        List<String> reasons = tasks.stream()
                .filter(task -> task.state() == TaskState.FAILED)
                .map(task -> String.valueOf(task.reason()))
                .toList();
        boolean lost = !reasons.isEmpty()
                && reasons.stream()
                        .allMatch(reason -> reason.matches(".*(lost with its worker 3 times|on_lost: fail).*"));
        return new Fate(lost ? Fate.Kind.GAVE_UP : Fate.Kind.FAILED, status.reason() + " " + reasons);
    }
}
