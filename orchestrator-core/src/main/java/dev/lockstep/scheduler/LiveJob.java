package dev.lockstep.scheduler;

import dev.lockstep.job.JobRecord;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.StoredJobState;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job that has not finished: its record, its open phase and its ended ones. */
final class LiveJob {
    private final EndedRuns ended;
    private JobRecord record;
    private @Nullable OpenPhase open;

    LiveJob(JobRecord record, List<PhaseRun> ended) {
        this.record = record;
        this.ended = new EndedRuns(ended);
    }

    JobRecord record() {
        return record;
    }

    long number() {
        return record.number();
    }

    String id() {
        return record.id();
    }

    boolean paused() {
        return record.state() == StoredJobState.PAUSED;
    }

    Optional<OpenPhase> openPhase() {
        return Optional.ofNullable(open);
    }

    EndedRuns ended() {
        return ended;
    }

    /** The step that stores a new record of this job, or none if it is the same. */
    Step save(JobRecord changed) {
        return changed.equals(record) ? Step.NONE : Step.of(new Change.SaveJob(changed));
    }

    Change note(String text) {
        return new Change.Note(id(), text);
    }

    void update(JobRecord changed) {
        record = changed.with(open == null ? null : open.run());
    }

    void setOpenPhase(@Nullable OpenPhase phase) {
        open = phase;
        update(record);
    }
}
