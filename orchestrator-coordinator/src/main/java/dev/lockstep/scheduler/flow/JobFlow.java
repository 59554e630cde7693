package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.Cursor;
import dev.lockstep.job.state.JobRecord.JobAbort;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.EndedRuns;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Moves a job from phase to phase, through its loops and to its end. */
public final class JobFlow {
    private JobFlow() {}

    public static Step next(LiveJob job, DecisionContext at) {
        if (job.record().status().startedAt() == 0) {
            return start(job, at);
        }
        return timeOut(job, at)
                .or(() -> job.openPhase()
                        .map(phase -> PhaseFlow.next(phase, at).or(() -> leave(phase, at)))
                        .orElseGet(() -> approach(job, at)));
    }

    /** Starts the job's clock, unless it must wait for an earlier run of its schedule. */
    private static Step start(LiveJob job, DecisionContext at) {
        JobRecord record = job.record();
        if (record.abort() == null && CronScheduler.runAhead(record, at.state()).isPresent()) {
            return Step.NONE;
        }
        return job.save(record.withStatus(new JobRecord.Status(record.state(), at.now(), 0, null)))
                .plus(job.note("accepted: " + Text.count(at.spec(job).phases().size(), "phase")));
    }

    private static Step timeOut(LiveJob job, DecisionContext at) {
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

    /** Fails or cancels a job, ends any pause, and halts its open phase unless that is one that runs even so. */
    static Step interrupt(LiveJob job, JobAbort abort, Halt halt) {
        JobRecord record = job.record().withAbort(abort);
        return job.save(job.paused() ? record.withState(StoredJobState.RUNNING) : record)
                .plus(job.openPhase()
                        .filter(phase ->
                                phase.run().unsettled() > 0 || phase.run().stage() != Stage.RELEASED)
                        .filter(phase -> !runsAfter(abort, phase.rules().when()))
                        .map(phase -> phase.save(phase.run().withHalt(halt)))
                        .orElse(Step.NONE));
    }

    private static boolean runsAfter(@Nullable JobAbort abort, PhaseSpec.When when) {
        return switch (when) {
            case SUCCESS -> abort == null;
            case FAILURE -> abort != null && abort.cancels() == 0;
            case ALWAYS -> abort == null || abort.cancels() < 2;
        };
    }

    /** One step between phases. */
    private static Step approach(LiveJob job, DecisionContext at) {
        JobSpec spec = at.spec(job);
        JobRecord record = job.record();
        Cursor cursor = record.cursor();
        if (cursor.position() >= spec.phases().size()) {
            return finish(job, at.now());
        }
        Optional<Loop> exhausted = spec.loopAt(cursor.position()).filter(loop -> cursor.round() >= loop.repeat());
        if (exhausted.isPresent()) {
            return leaveAtLimit(job, exhausted.get());
        }
        PhaseSpec phase = spec.phases().get(cursor.position());
        if (!runsAfter(record.abort(), phase.when())) {
            return job.save(record.withCursor(after(cursor, spec, job.ended()::latest, record.abort() == null)));
        }
        if (job.paused()) {
            return Step.NONE;
        }
        if (phase.placement().pauseBefore() && !cursor.approved() && !isCancelled(record)) {
            return job.save(record.withCursor(cursor.approve()).withState(StoredJobState.PAUSED));
        }
        return PhaseOpening.open(record, spec, job.ended(), null, at.now());
    }

    private static boolean isCancelled(JobRecord record) {
        return record.abort() != null && record.abort().cancels() > 0;
    }

    /** The advance: a phase that is over closes, and the cursor moves on, in one transaction. */
    private static Step leave(OpenPhase phase, DecisionContext at) {
        PhaseRun closed = PhaseFlow.closed(phase, at.now()).orElse(null);
        if (closed == null) {
            return Step.NONE;
        }
        LiveJob job = phase.job();
        List<Change> changes =
                new ArrayList<>(List.of(new Change.RemoveBarrier(closed.id()), new Change.EndPhase(closed)));
        long resultBytes = job.ended().storedBytes() + closed.counts().storedBytes();
        for (PhaseRun old : job.ended().of(closed.phase())) {
            if (old.round() <= closed.round() - 2) {
                changes.add(new Change.DropRun(old.runId()));
                resultBytes -= old.counts().storedBytes();
            }
        }
        changes.add(new Change.SaveJob(
                advanced(job.record().betweenPhases(resultBytes), closed, job.ended(), at.spec(job))));
        return Step.of(changes);
    }

    private static JobRecord advanced(JobRecord record, PhaseRun closed, EndedRuns ended, JobSpec spec) {
        Function<String, Optional<PhaseRun>> latest =
                name -> name.equals(closed.phase()) ? Optional.of(closed) : ended.latest(name);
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
        return (abort == null ? record : record.withAbort(abort))
                .withCursor(after(cursor, spec, latest, abort == null));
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
        if (loop.until() != null && !loop.continueOnLimit() && record.abort() == null) {
            String reason = "loop %s reached its limit of %s, and %s never wrote the line done"
                    .formatted(loop.name(), Text.count(loop.repeat(), "round"), loop.until());
            record = record.withAbort(JobAbort.failure(reason, record.cursor()));
        }
        return job.save(record.withCursor(record.cursor().at(loop.last() + 1, 0)));
    }

    private static Step finish(LiveJob job, long now) {
        JobRecord record = job.record();
        JobAbort abort = record.abort();
        StoredJobState end = abort == null ? StoredJobState.SUCCEEDED : abort.endState();
        long startedAt = record.status().startedAt();
        String line = "%s after %s%s"
                .formatted(
                        end.name().toLowerCase(Locale.ROOT),
                        Text.duration(Duration.ofMillis(now - startedAt)),
                        abort == null || abort.failure() == null ? "" : ": " + abort.failure());
        return Step.of(
                job.note(line), new Change.SaveJob(record.withStatus(new JobRecord.Status(end, startedAt, now, null))));
    }
}
