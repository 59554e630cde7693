package dev.lockstep.scheduler.state;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.Archive;
import java.util.function.Predicate;

/**
 * Everything that a rule may read.
 *
 * @param resultsPending whether this decision adds results to a run, which the archive therefore does not have yet
 */
public record DecisionContext(
        ClusterState state, Archive archive, Retention retention, DecisionTime time, Predicate<RunId> resultsPending) {
    public long now() {
        return time.millis();
    }

    public WorkerRegistry workers() {
        return state.workers();
    }

    public JobSpec spec(LiveJob job) {
        return archive.spec(job.record().header().bundle());
    }
}
