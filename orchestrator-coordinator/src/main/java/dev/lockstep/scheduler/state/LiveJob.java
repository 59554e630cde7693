package dev.lockstep.scheduler.state;

import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredJobState;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job that has not finished: its record, its open phase and its ended ones. */
public final class LiveJob {
    private final EndedRuns ended;
    private JobRecord record;
    private @Nullable OpenPhase open;

    LiveJob(JobRecord record, List<PhaseRun> ended) {
        this.record = record;
        this.ended = new EndedRuns(ended);
    }

    public JobRecord record() {
        return record;
    }

    public long number() {
        return record.number();
    }

    public String id() {
        return record.id();
    }

    public boolean paused() {
        return record.state() == StoredJobState.PAUSED;
    }

    public Optional<OpenPhase> openPhase() {
        return Optional.ofNullable(open);
    }

    public EndedRuns ended() {
        return ended;
    }

    /** The step that stores a new record of this job, or none if it is the same. */
    public Step save(JobRecord changed) {
        return changed.equals(record) ? Step.NONE : Step.of(new Change.SaveJob(changed));
    }

    public Change note(String text) {
        return new Change.Note(id(), text);
    }

    void update(JobRecord changed) {
        record = changed.withCurrent(open == null ? null : open.run());
    }

    void setOpenPhase(@Nullable OpenPhase phase) {
        open = phase;
        update(record);
    }
}
