package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.Cursor;
import dev.lockstep.job.state.JobRecord.JobAbort;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.EndedRuns;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.Step;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Moves a job whose phases run one after another, by the cursor in its record. Such a job stores only what format 1
 * has, so it runs on a cluster that has not been upgraded.
 */
final class SequenceFlow {
    private SequenceFlow() {}

    /** One step between phases. */
    static Step next(LiveJob job, DecisionContext at) {
        if (!job.open().isEmpty()) {
            return Step.NONE;
        }
        JobSpec spec = at.spec(job);
        JobRecord record = job.record();
        Cursor cursor = record.cursor();
        if (cursor.position() >= spec.phases().size()) {
            return JobFlow.finish(job, record, at);
        }
        Optional<Loop> exhausted = spec.loopAt(cursor.position()).filter(loop -> cursor.round() >= loop.repeat());
        if (exhausted.isPresent()) {
            return leaveAtLimit(job, exhausted.get());
        }
        PhaseSpec phase = spec.phases().get(cursor.position());
        if (!JobFlow.runsAfter(record.abort(), phase.when())) {
            return job.save(record.withCursor(after(cursor, spec, job.ended()::latest, record.abort() == null)));
        }
        if (job.paused()) {
            return Step.NONE;
        }
        if (phase.placement().pauseBefore() && !cursor.approved() && !JobFlow.isCancelled(record)) {
            return job.save(record.withCursor(cursor.approve()).withState(StoredJobState.PAUSED));
        }
        return open(record, spec, job.ended(), null, at.now());
    }

    /** Opens the phase at the job's cursor. For a user's retry, {@code earlier} is the run that it adds to. */
    static Step open(JobRecord job, JobSpec spec, EndedRuns ended, @Nullable PhaseRun earlier, long now) {
        JobRecord opened = job.withCursor(job.cursor().opened()).waitingFor(null);
        return new PhaseOpening(
                        opened, spec, job.cursor().position(), job.cursor().round(), job.abort(), now)
                .open(ended, earlier, null)
                .plus(new Change.SaveJob(opened));
    }

    /** The advance: the job's record once its open phase has closed. */
    static JobRecord advanced(LiveJob job, PhaseRun closed, long resultBytes, JobSpec spec) {
        Function<String, Optional<PhaseRun>> latest = name ->
                name.equals(closed.phase()) ? Optional.of(closed) : job.ended().latest(name);
        JobRecord record = job.record().betweenPhases(resultBytes);
        Cursor cursor = record.cursor();
        JobAbort abort = record.abort();
        boolean succeeded = closed.stage() == Stage.SUCCEEDED;
        if (abort == null && !succeeded) {
            abort = JobAbort.failure(
                    "phase " + closed.phase() + " failed: "
                            + requireNonNull(closed.halt()).reason(),
                    cursor);
        } else if (abort != null && succeeded && !closed.context().followsAbort()) {
            // It was open when the job was interrupted, and has succeeded all the same. A retry must go on after it.
            abort = abort.at(after(cursor, spec, latest, true));
        }
        return record.withAbort(abort).withCursor(after(cursor, spec, latest, abort == null));
    }

    /** Where the job goes after the phase at the cursor. One that is failing or cancelled starts no further round. */
    private static Cursor after(
            Cursor cursor, JobSpec spec, Function<String, Optional<PhaseRun>> latest, boolean mayRepeat) {
        Loop loop = spec.loopAt(cursor.position()).orElse(null);
        if (loop == null || cursor.position() < loop.last()) {
            return cursor.at(cursor.position() + 1, cursor.round());
        }
        boolean done = loop.until() != null
                && latest.apply(loop.until())
                        .filter(run -> run.counts().output().done())
                        .isPresent();
        return done || !mayRepeat ? cursor.at(loop.last() + 1, 0) : cursor.at(loop.first(), cursor.round() + 1);
    }

    private static Step leaveAtLimit(LiveJob job, Loop loop) {
        JobRecord record = job.record();
        if (loop.failsAtLimit() && record.abort() == null) {
            record = record.withAbort(JobAbort.failure(loop.limitReason(), record.cursor()));
        }
        return job.save(record.withCursor(record.cursor().at(loop.last() + 1, 0)));
    }
}
