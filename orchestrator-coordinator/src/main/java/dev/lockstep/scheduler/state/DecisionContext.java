package dev.lockstep.scheduler.state;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.GraphState;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.value.Versioned;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Everything that a rule may read.
 *
 * @param pendingResults those that this decision has added to a run, and that the archive therefore does not have yet
 */
public record DecisionContext(
        ClusterState state,
        Archive archive,
        Retention retention,
        DecisionTime time,
        GraceTimers graces,
        Function<RunId, List<TaskResult>> pendingResults) {
    public long now() {
        return time.millis();
    }

    public WorkerRegistry workers() {
        return state.workers();
    }

    /** The step that takes an offer from an absent worker, or none while its tasks may be running. */
    public Step withdrawIfLost(Versioned<Offer> offer) {
        return workers()
                .absence(offer.value().id().registration())
                .filter(absence -> graces.isOver(offer.value(), absence, time) || isUnreleasedGang(offer.value()))
                .map(absence -> Step.of(
                        new Change.RequireAbsence(absence),
                        new Change.WithdrawOffer(offer.value().id(), offer.version())))
                .orElse(Step.NONE);
    }

    /** No member of a gang starts before its release. */
    private boolean isUnreleasedGang(Offer offer) {
        return state.openPhase(offer.id().phase())
                .map(PhaseRun::gang)
                .filter(gang -> gang.start() == null)
                .isPresent();
    }

    public JobSpec spec(LiveJob job) {
        return archive.spec(job.record().header().bundle());
    }

    public GraphState graphState(LiveJob job) {
        return job.graphState(() -> spec(job));
    }

    /** As {@link Archive#results}, with the pending ones. */
    public Map<Integer, TaskResult> results(RunId run, int from, int to) {
        Map<Integer, TaskResult> latest = new TreeMap<>(archive.results(run, from, to));
        pendingResults.apply(run).stream()
                .filter(result ->
                        from <= result.outcome().index() && result.outcome().index() < to)
                .forEach(result -> latest.put(result.outcome().index(), result));
        return latest;
    }
}
