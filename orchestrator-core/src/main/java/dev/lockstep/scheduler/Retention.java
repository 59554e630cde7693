package dev.lockstep.scheduler;

import dev.lockstep.job.JobRecord;
import dev.lockstep.job.Ledger;
import dev.lockstep.job.Text;
import dev.lockstep.job.Versioned;
import java.time.Duration;

/**
 * How long finished jobs are kept.
 *
 * @param budget the bytes that all jobs may take; past it, the oldest finished ones go sooner
 */
public record Retention(Duration age, long budget) {
    public static final Retention DEFAULT = new Retention(Duration.ofDays(7), Ledger.EMPTY.budget());

    /** Keeps the list of jobs far below the size of one reply. */
    private static final int MOST_JOBS = 20_000;

    void enforce(Plan plan) {
        ClusterState state = plan.state();
        while (!plan.full() && !state.finishedJobs().isEmpty()) {
            JobRecord oldest = state.finishedJobs().first();
            int kept = state.finishedJobs().size();
            // The job that finished last is spared, so that whoever waited for it can still read its output.
            boolean crowded = kept > MOST_JOBS || (kept > 1 && state.storedBytes() > budget);
            if (!crowded && !plan.reached(oldest.status().endedAt() + age.toMillis())) {
                break;
            }
            plan.note(
                    oldest.id(),
                    "deleted: " + (crowded ? "the store is full" : "it finished " + Text.duration(age) + " ago"));
            plan.add(new Change.DeleteJob(oldest.header()));
        }
        // Submits write the ledger too, so it is corrected only when it is off by enough to matter.
        Versioned<Ledger> stored = state.ledger();
        Ledger ledger = stored.value();
        if (ledger.budget() != budget || Math.abs(ledger.liveBytes() - state.liveBytes()) > budget / 64) {
            plan.add(new Change.SaveLedger(new Ledger(ledger.lastJob(), state.liveBytes(), budget), stored.version()));
        }
    }
}
