package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobRecord.Cursor;
import dev.lockstep.job.JobRecord.Setback;
import dev.lockstep.job.JobState;
import dev.lockstep.job.Loop;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseRun.Halt;
import dev.lockstep.job.PhaseRun.Stage;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.Text;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Moves a job from phase to phase, through its loops and to its end. */
final class JobFlow {
    private JobFlow() {}

    static void advance(Job job, Plan plan) {
        if (plan.full() || !takeUp(job, plan)) {
            return;
        }
        enforceTimeout(job, plan);
        boolean moved = true;
        while (moved && !plan.full() && !job.record().state().finished()) {
            moved = job.hasOpenPhase() ? leavePhase(job, plan) : approachPhase(job, plan);
        }
    }

    /** Starts the job's clock, unless it must wait for an earlier run of its schedule. */
    private static boolean takeUp(Job job, Plan plan) {
        JobRecord record = job.record();
        if (record.status().startedAt() == 0) {
            if (record.setback() == null
                    && Timetable.runAhead(record, plan.state()).isPresent()) {
                return false;
            }
            plan.save(job, record.with(new JobRecord.Status(record.state(), plan.now(), 0, null)));
            plan.note(job.id(), "accepted: " + Text.count(job.spec().phases().size(), "phase"));
        }
        return true;
    }

    private static void enforceTimeout(Job job, Plan plan) {
        Duration timeout = job.spec().timeout();
        JobRecord record = job.record();
        if (timeout != null
                && record.setback() == null
                && plan.reached(record.status().startedAt() + timeout.toMillis())) {
            String reason = "the job timed out after " + Text.duration(timeout);
            plan.note(job.id(), "timed out after " + Text.duration(timeout));
            interrupt(job, failure(job, reason), new Halt(Stage.FAILED, reason, true), plan);
        }
    }

    /** Sets a job back, ends any pause, and halts its open phase unless that is one that runs after such a setback. */
    static void interrupt(Job job, Setback setback, Halt halt, Plan plan) {
        plan.save(
                job,
                job.paused()
                        ? job.record().with(setback).with(JobState.RUNNING)
                        : job.record().with(setback));
        if (job.hasOpenPhase()
                && job.phase().unsettled() + (job.phase().stage() == Stage.RELEASED ? 0 : 1) > 0
                && !runsAfter(setback, job.phaseSpec().when())) {
            plan.save(job, job.phase().with(halt));
        }
    }

    private static Setback failure(Job job, String reason) {
        return new Setback(
                reason,
                0,
                job.record().cursor().position(),
                job.record().cursor().round());
    }

    private static boolean runsAfter(@Nullable Setback setback, PhaseSpec.When when) {
        return switch (when) {
            case SUCCESS -> setback == null;
            case FAILURE -> setback != null && setback.cancels() == 0;
            case ALWAYS -> setback == null || setback.cancels() < 2;
        };
    }

    /** Takes one step between phases, and tells whether it could. */
    private static boolean approachPhase(Job job, Plan plan) {
        JobRecord record = job.record();
        Cursor cursor = record.cursor();
        if (cursor.position() >= job.spec().phases().size()) {
            finish(job, plan);
            return true;
        }
        Optional<Loop> exhausted = job.spec().loopAt(cursor.position()).filter(loop -> cursor.round() >= loop.repeat());
        if (exhausted.isPresent()) {
            leaveAtLimit(job, exhausted.get(), plan);
        } else if (!runsAfter(record.setback(), job.phaseSpec().when())) {
            plan.save(job, record.with(next(job, record.setback() == null)));
        } else if (job.paused()) {
            return false;
        } else if (job.phaseSpec().placement().pauseBefore() && !cursor.approved() && !isCancelled(record)) {
            plan.save(job, record.with(cursor.approve()).with(JobState.PAUSED));
        } else {
            PhaseFlow.open(job, null, plan);
        }
        return true;
    }

    private static boolean isCancelled(JobRecord record) {
        return record.setback() != null && record.setback().cancels() > 0;
    }

    /** The advance: once the open phase has closed, the cursor moves on in the same transaction. */
    private static boolean leavePhase(Job job, Plan plan) {
        Optional<PhaseRun> closed = PhaseFlow.advance(job, plan);
        if (closed.isEmpty()) {
            return false;
        }
        PhaseRun phase = closed.get();
        for (PhaseRun old : List.copyOf(job.ended())) {
            if (old.phase().equals(phase.phase()) && old.round() <= phase.round() - 2) {
                plan.add(new Change.DropRun(old.run()));
            }
        }
        long resultBytes =
                job.ended().stream().mapToLong(run -> run.tally().storedBytes()).sum();
        JobRecord record = job.record().betweenPhases(resultBytes);
        if (phase.stage() != Stage.SUCCEEDED && record.setback() == null) {
            record = record.with(failure(
                    job,
                    "phase " + phase.phase() + " failed: "
                            + requireNonNull(phase.halt()).reason()));
        }
        plan.save(job, record);
        Setback setback = record.setback();
        if (setback != null
                && phase.stage() == Stage.SUCCEEDED
                && !phase.context().followsSetback()) {
            // It was open when the setback came, and has succeeded all the same. A retry must go on after it.
            record = record.with(setback.at(next(job, true)));
        }
        plan.save(job, record.with(next(job, setback == null)));
        return true;
    }

    /** A job that has had a setback starts no further round. */
    private static Cursor next(Job job, boolean mayRepeat) {
        Cursor cursor = job.record().cursor();
        Loop loop = job.spec().loopAt(cursor.position()).orElse(null);
        if (loop == null || cursor.position() < loop.last()) {
            return cursor.at(cursor.position() + 1, cursor.round());
        }
        boolean done = loop.until() != null
                && job.latest(loop.until())
                        .filter(run -> run.tally().yield().done())
                        .isPresent();
        return done || !mayRepeat ? cursor.at(loop.last() + 1, 0) : cursor.at(loop.first(), cursor.round() + 1);
    }

    private static void leaveAtLimit(Job job, Loop loop, Plan plan) {
        JobRecord record = job.record();
        if (loop.until() != null && !loop.continueOnLimit() && record.setback() == null) {
            record = record.with(failure(
                    job,
                    "loop %s reached its limit of %s, and %s never wrote the line done"
                            .formatted(loop.name(), Text.count(loop.repeat(), "round"), loop.until())));
        }
        plan.save(job, record.with(record.cursor().at(loop.last() + 1, 0)));
    }

    private static void finish(Job job, Plan plan) {
        JobRecord record = job.record();
        Setback setback = record.setback();
        JobState end = setback == null ? JobState.SUCCEEDED : setback.endState();
        long startedAt = record.status().startedAt();
        plan.note(
                job.id(),
                "%s after %s%s"
                        .formatted(
                                end.name().toLowerCase(Locale.ROOT),
                                Text.duration(Duration.ofMillis(plan.now() - startedAt)),
                                setback == null || setback.failure() == null ? "" : ": " + setback.failure()));
        plan.save(job, record.with(new JobRecord.Status(end, startedAt, plan.now(), null)));
    }
}
