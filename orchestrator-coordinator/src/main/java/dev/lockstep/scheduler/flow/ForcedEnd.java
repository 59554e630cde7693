package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.JobAbort;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.maintenance.Keeping;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.InFlight;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.scheduler.state.WorkerRegistry;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * Ends a job that the ordinary rules cannot handle. It reads neither the job's file nor its results: it tells the
 * workers to stop, waits until they have left, and fails the job. {@code Cleanup} then removes what they reported.
 */
public final class ForcedEnd {
    private ForcedEnd() {}

    /** Marks the job as failing, and halts a phase that was open at the fault. */
    public static Step abort(LiveJob job, JobFaults.Fault fault) {
        JobRecord record = job.record();
        if (record.isStandIn()) {
            return Step.NONE;
        }
        String reason = reason(fault);
        JobAbort before = record.abort();
        Step step = before != null && before.failure() != null
                ? Step.NONE
                : Step.of(
                        job.note("is set aside: " + fault.cause()),
                        new Change.SaveJob(unpaused(record).withAbort(failure(record, reason))));
        return step.plus(job.open().all().stream()
                .filter(phase ->
                        phase.id().opening() <= fault.openings() || fault.treatment() != JobFaults.Treatment.FAIL)
                .filter(phase ->
                        phase.run().halt() == null || !phase.run().halt().stopsTasks())
                .findFirst()
                .map(phase -> phase.save(phase.run().withHalt(new Halt(Stage.FAILED, reason, true))))
                .orElse(Step.NONE));
    }

    private static JobRecord unpaused(JobRecord record) {
        return record.state() == StoredJobState.PAUSED ? record.withState(StoredJobState.RUNNING) : record;
    }

    private static JobAbort failure(JobRecord record, String reason) {
        JobAbort before = record.abort();
        return before == null
                ? JobAbort.failure(reason, record.cursor())
                : new JobAbort(reason, before.cancels(), before.position(), before.round());
    }

    private static String reason(JobFaults.Fault fault) {
        return "the coordinator cannot go on with it: " + fault.cause();
    }

    public static Step next(LiveJob job, JobFaults.Fault fault, DecisionContext at) {
        Collection<InFlight> phases = at.state().inFlightOf(job.number());
        return abort(job, fault)
                .or(() -> phases.stream()
                        .flatMap(phase -> stopWorkers(phase, reason(fault), at.workers()))
                        .findFirst()
                        .orElse(Step.NONE))
                .or(() -> phases.stream()
                        .flatMap(phase -> phase.versionedOffers().stream())
                        .map(at::withdrawIfLost)
                        .filter(step -> !step.isNone())
                        .findFirst()
                        .orElse(Step.NONE))
                .or(() -> phases.stream().allMatch(ForcedEnd::isAbandoned) ? end(job, at) : Step.NONE);
    }

    private static Stream<Step> stopWorkers(InFlight phase, String reason, WorkerRegistry workers) {
        return phase.invitations().entrySet().stream()
                .filter(sent -> !workers.hasDeparted(sent.getKey()))
                .filter(sent ->
                        sent.getValue().stopReason() == null || !sent.getValue().draining())
                .map(sent ->
                        Step.of(new Change.Invite(sent.getKey(), sent.getValue().stopping(reason), true)));
    }

    /** An offer cannot be claimed without an invitation, so only an invited worker's is waited for. */
    private static boolean isAbandoned(InFlight phase) {
        return phase.members().isEmpty()
                && phase.offers().stream()
                        .map(offer -> offer.id().registration())
                        .noneMatch(phase.invitations()::containsKey);
    }

    private static Step end(LiveJob job, DecisionContext at) {
        if (job.open().size() > 1) {
            PhaseRun run = job.open().all().iterator().next().run();
            Step step =
                    Step.of(new Change.RemoveBarrier(run.id()), new Change.EndPhase(PhaseClosing.ended(run, at.now())));
            // The last step asks the store which barriers are left, so it must come after these have been committed.
            return job.open().size() == 2 ? step.endingTurn() : step;
        }
        JobRecord record = job.record();
        List<Change> changes = new ArrayList<>();
        at.archive().barriers(job.number()).forEach(phase -> changes.add(new Change.RemoveBarrier(phase)));
        job.open().all().forEach(phase -> changes.add(new Change.EndPhase(PhaseClosing.ended(phase.run(), at.now()))));
        long startedAt = record.status().startedAt();
        changes.add(job.note("failed: " + requireNonNull(record.abort()).failure()));
        JobRecord ended = record.betweenPhases(
                        record.storedBytes() - record.header().bundle().bytes())
                .withStatus(new JobRecord.Status(
                        StoredJobState.FAILED, startedAt == 0 ? at.now() : startedAt, at.now(), null));
        changes.add(new Change.SaveJob(ended));
        return Step.of(changes).plus(Keeping.onEnded(ended, at));
    }
}
