package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.state.GraphRecord;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.JobAbort;
import dev.lockstep.job.state.JobTotals;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.maintenance.Keeping;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A job's start, its interruption and its end. Between them, {@link SequenceFlow} or {@link GraphFlow} decides which
 * phases open.
 */
public final class JobFlow {
    private JobFlow() {}

    public static Step next(LiveJob job, DecisionContext at) {
        if (job.record().status().startedAt() == 0) {
            return start(job, at);
        }
        return job.isGraph() ? GraphFlow.next(job, at) : SequenceFlow.next(job, at);
    }

    /** Starts the job's clock, unless it must wait for an earlier run of its schedule. */
    private static Step start(LiveJob job, DecisionContext at) {
        JobRecord record = job.record();
        if (record.abort() == null && CronScheduler.runAhead(record, at.state()).isPresent()) {
            return Step.NONE;
        }
        JobSpec spec = at.spec(job);
        JobRecord started = record.withStatus(new JobRecord.Status(record.state(), at.now(), 0, null));
        Step accepted = Step.of(job.note("accepted: " + Text.count(spec.phases().size(), "phase")
                + (record.auditOrNone().submittedBy() == null
                        ? ""
                        : ", from " + record.auditOrNone().submittedBy())));
        return spec.isGraph()
                ? accepted.plus(job.save(started.withGraph(GraphRecord.startingAt(at.now()))))
                        .plus(GraphFlow.describeNeeds(job, at))
                : accepted.plus(job.save(started));
    }

    public static Step timeOut(LiveJob job, DecisionContext at) {
        if (at.now() < Deadlines.ofJob(job, at)) {
            return Step.NONE;
        }
        String what =
                "timed out after " + Text.duration(requireNonNull(at.spec(job).timeout()));
        String reason = "the job " + what;
        return Step.of(job.note(what))
                .plus(interrupt(
                        job, JobAbort.failure(reason, job.record().cursor()), new Halt(Stage.FAILED, reason, true)));
    }

    /**
     * Fails or cancels a job, ends any pause, and halts its open phase unless that is one that runs even so. A graph
     * may have too many for one transaction, so each of them finds its own {@link #dueHalt}.
     */
    static Step interrupt(LiveJob job, JobAbort abort, Halt halt) {
        JobRecord record = job.record().withAbort(abort);
        Step step = job.save(job.paused() ? record.withState(StoredJobState.RUNNING) : record);
        for (OpenPhase phase : job.isGraph() ? List.<OpenPhase>of() : job.open().all()) {
            step = isStoppedBy(abort, phase) ? step.plus(phase.save(phase.run().withHalt(halt))) : step;
        }
        return step;
    }

    /** The halt that an open phase of a graph has yet to get, after its job was failed or cancelled. */
    public static Optional<Halt> dueHalt(OpenPhase phase) {
        JobAbort abort = phase.job().record().abort();
        Halt halt = phase.run().halt();
        if (abort == null
                || !phase.job().isGraph()
                || (halt != null && halt.stopsTasks())
                || !isStoppedBy(abort, phase)) {
            return Optional.empty();
        }
        // One that has failed already stays a failure, although its last tasks are now stopped.
        return Optional.of(
                halt != null
                        ? new Halt(halt.endsAs(), halt.reason(), true)
                        : abort.cancels() > 0
                                ? new Halt(Stage.CANCELLED, "cancelled", true)
                                : new Halt(Stage.FAILED, requireNonNull(abort.failure()), true));
    }

    private static boolean isStoppedBy(JobAbort abort, OpenPhase phase) {
        return (phase.run().unsettled() > 0 || phase.run().stage() != Stage.RELEASED)
                && !runsAfter(abort, phase.rules().when());
    }

    static boolean runsAfter(@Nullable JobAbort abort, PhaseSpec.When when) {
        return switch (when) {
            case SUCCESS -> abort == null;
            case FAILURE -> abort != null && abort.cancels() == 0;
            case ALWAYS -> abort == null || abort.cancels() < 2;
        };
    }

    static boolean isCancelled(JobRecord record) {
        return record.abort() != null && record.abort().cancels() > 0;
    }

    static Step finish(LiveJob job, JobRecord record, DecisionContext at) {
        long now = at.now();
        JobAbort abort = record.abort();
        StoredJobState end = abort == null ? StoredJobState.SUCCEEDED : abort.endState();
        long startedAt = record.status().startedAt();
        String line = "%s after %s%s"
                .formatted(
                        end.name().toLowerCase(Locale.ROOT),
                        Text.duration(Duration.ofMillis(now - startedAt)),
                        abort == null || abort.failure() == null ? "" : ": " + abort.failure());
        JobRecord ended = record.withStatus(new JobRecord.Status(end, startedAt, now, null))
                .withTotals(JobTotals.ofFinished(job.ended().all(), at.spec(job)));
        return Step.of(new Change.Note(record.id(), line), new Change.SaveJob(ended))
                .plus(Keeping.onEnded(ended, at))
                .plus(CronScheduler.onEnded(ended, at));
    }
}
