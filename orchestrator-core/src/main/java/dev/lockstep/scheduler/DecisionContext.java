package dev.lockstep.scheduler;

import dev.lockstep.job.Archive;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.RunId;
import java.util.function.Predicate;

/**
 * Everything that a rule may read.
 *
 * @param resultsPending whether this decision adds results to a run, which the archive therefore does not have yet
 */
record DecisionContext(
        ClusterState state, Archive archive, Retention retention, DecisionTime time, Predicate<RunId> resultsPending) {
    long now() {
        return time.millis();
    }

    WorkerRegistry workers() {
        return state.workers();
    }

    JobSpec spec(LiveJob job) {
        return archive.spec(job.record().header().bundle());
    }
}
