package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobRecord.Cursor;
import dev.lockstep.job.JobRecord.JobAbort;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Loop;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseRun.Halt;
import dev.lockstep.job.PhaseRun.Stage;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.StoredJobState;
import dev.lockstep.job.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Moves a job from phase to phase, through its loops and to its end. */
final class JobFlow {
    private JobFlow() {}

    static Step next(LiveJob job, DecisionContext at) {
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
        if (record.setback() == null
                && CronScheduler.runAhead(record, at.state()).isPresent()) {
            return Step.NONE;
        }
        return job.save(record.with(new JobRecord.Status(record.state(), at.now(), 0, null)))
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
    static Step interrupt(LiveJob job, JobAbort setback, Halt halt) {
        JobRecord record = job.record().with(setback);
        return job.save(job.paused() ? record.with(StoredJobState.RUNNING) : record)
                .plus(job.openPhase()
                        .filter(phase ->
                                phase.run().unsettled() > 0 || phase.run().stage() != Stage.RELEASED)
                        .filter(phase -> !runsAfter(setback, phase.rules().when()))
                        .map(phase -> phase.save(phase.run().with(halt)))
                        .orElse(Step.NONE));
    }

    private static boolean runsAfter(@Nullable JobAbort setback, PhaseSpec.When when) {
        return switch (when) {
            case SUCCESS -> setback == null;
            case FAILURE -> setback != null && setback.cancels() == 0;
            case ALWAYS -> setback == null || setback.cancels() < 2;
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
        if (!runsAfter(record.setback(), phase.when())) {
            return job.save(record.with(after(cursor, spec, job.ended()::latest, record.setback() == null)));
        }
        if (job.paused()) {
            return Step.NONE;
        }
        if (phase.placement().pauseBefore() && !cursor.approved() && !isCancelled(record)) {
            return job.save(record.with(cursor.approve()).with(StoredJobState.PAUSED));
        }
        return PhaseOpening.open(record, spec, job.ended(), null, at.now());
    }

    private static boolean isCancelled(JobRecord record) {
        return record.setback() != null && record.setback().cancels() > 0;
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
        long resultBytes = job.ended().storedBytes() + closed.tally().storedBytes();
        for (PhaseRun old : job.ended().of(closed.phase())) {
            if (old.round() <= closed.round() - 2) {
                changes.add(new Change.DropRun(old.run()));
                resultBytes -= old.tally().storedBytes();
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
        JobAbort setback = record.setback();
        boolean succeeded = closed.stage() == Stage.SUCCEEDED;
        if (setback == null && !succeeded) {
            setback = JobAbort.failure(
                    "phase " + closed.phase() + " failed: "
                            + requireNonNull(closed.halt()).reason(),
                    cursor);
        } else if (setback != null && succeeded && !closed.context().followsAbort()) {
            // It was open when the job was interrupted, and has succeeded all the same. A retry must go on after it.
            setback = setback.at(after(cursor, spec, latest, true));
        }
        return (setback == null ? record : record.with(setback)).with(after(cursor, spec, latest, setback == null));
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
                        .filter(run -> run.tally().yield().done())
                        .isPresent();
        return done || !mayRepeat ? cursor.at(loop.last() + 1, 0) : cursor.at(loop.first(), cursor.round() + 1);
    }

    private static Step leaveAtLimit(LiveJob job, Loop loop) {
        JobRecord record = job.record();
        if (loop.until() != null && !loop.continueOnLimit() && record.setback() == null) {
            String reason = "loop %s reached its limit of %s, and %s never wrote the line done"
                    .formatted(loop.name(), Text.count(loop.repeat(), "round"), loop.until());
            record = record.with(JobAbort.failure(reason, record.cursor()));
        }
        return job.save(record.with(record.cursor().at(loop.last() + 1, 0)));
    }

    private static Step finish(LiveJob job, long now) {
        JobRecord record = job.record();
        JobAbort setback = record.setback();
        StoredJobState end = setback == null ? StoredJobState.SUCCEEDED : setback.endState();
        long startedAt = record.status().startedAt();
        String line = "%s after %s%s"
                .formatted(
                        end.name().toLowerCase(Locale.ROOT),
                        Text.duration(Duration.ofMillis(now - startedAt)),
                        setback == null || setback.failure() == null ? "" : ": " + setback.failure());
        return Step.of(
                job.note(line), new Change.SaveJob(record.with(new JobRecord.Status(end, startedAt, now, null))));
    }
}
