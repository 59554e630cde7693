package dev.lockstep.scheduler;

import dev.lockstep.job.Archive;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.Limits;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.RunId;
import dev.lockstep.job.TaskResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A decision in the making. */
final class Plan {
    /** With the one step that passes it, this keeps a transaction well below ZooKeeper's limit of 1 MiB. */
    private static final int WEIGHT_LIMIT = 160 * Limits.KIB;

    private final ClusterState state;
    private final Archive archive;
    private final long now;
    private final List<Change> changes = new ArrayList<>();
    private final Set<Long> savedJobs = new HashSet<>();
    private final Map<RunId, Set<Integer>> touchedBuckets = new HashMap<>();
    private int weight;
    private long wakeAt = Long.MAX_VALUE;

    Plan(ClusterState state, Archive archive, long now) {
        this.state = state;
        this.archive = archive;
        this.now = now;
    }

    ClusterState state() {
        return state;
    }

    Archive archive() {
        return archive;
    }

    long now() {
        return now;
    }

    void add(Change change) {
        change.applyTo(state);
        changes.add(change);
        weight += change.weight();
    }

    void save(Job job, JobRecord record) {
        if (!record.equals(job.record())) {
            add(new Change.SaveJob(record));
            // However often a job is saved, it is written once.
            if (savedJobs.add(record.number())) {
                PhaseRun phase = record.current();
                weight += 2 * Limits.KIB
                        + (phase == null ? 0 : 16 * phase.backlog().ranges());
            }
        }
    }

    void save(Job job, PhaseRun phase) {
        save(job, job.record().with(phase));
    }

    /** {@code phase} is the state with these results counted. */
    void addResults(PhaseRun phase, List<TaskResult> results) {
        add(new Change.AddResults(phase, results));
        // A bucket's newest results are written again with those added, once in a transaction.
        long stored =
                (long) Limits.KIB * (phase.tally().succeeded() + phase.tally().mishaps())
                        + phase.tally().storedBytes();
        for (TaskResult result : results) {
            if (touchedBuckets
                    .computeIfAbsent(phase.run(), run -> new HashSet<>())
                    .add(result.outcome().index() / TaskResult.BUCKET_TASKS)) {
                weight += (int) Math.min(TaskResult.UNSEALED_BYTES, stored);
            }
        }
    }

    void note(String subject, String text) {
        add(new Change.Note(subject, text));
    }

    /** Whether this plan adds results to a run, which the archive therefore does not have yet. */
    boolean addsResultsTo(RunId run) {
        return touchedBuckets.containsKey(run);
    }

    /** Whether the rest must wait for the next plan, which follows at once. */
    boolean full() {
        return weight >= WEIGHT_LIMIT;
    }

    void wakeAt(long time) {
        wakeAt = Math.min(wakeAt, time);
    }

    /** Whether a time has come. If it has not, there will be a decision when it does. */
    boolean reached(long time) {
        if (time > now) {
            wakeAt(time);
        }
        return time <= now;
    }

    Scheduler.Decision decision() {
        return new Scheduler.Decision(List.copyOf(changes), full() ? now : wakeAt);
    }
}
