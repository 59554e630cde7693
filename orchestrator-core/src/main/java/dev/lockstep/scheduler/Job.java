package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.JobState;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.RunId;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/** A job that has not finished, with what decisions need to know beyond its record. */
final class Job {
    private final JobSpec spec;
    private final NavigableMap<Integer, PhaseRun> ended = new TreeMap<>();
    private JobRecord record;

    Job(JobRecord record, JobSpec spec, List<PhaseRun> ended) {
        this.record = record;
        this.spec = spec;
        ended.forEach(this::remember);
    }

    JobRecord record() {
        return record;
    }

    JobSpec spec() {
        return spec;
    }

    String id() {
        return record.id();
    }

    boolean paused() {
        return record.state() == JobState.PAUSED;
    }

    boolean hasOpenPhase() {
        return record.current() != null;
    }

    /** The open phase. */
    PhaseRun phase() {
        return requireNonNull(record.current());
    }

    /** The phase at the cursor: the open one, or the next. */
    PhaseSpec phaseSpec() {
        return spec.phases().get(record.cursor().position());
    }

    /** How the log names the open phase. */
    String subject() {
        return phase().context().subject();
    }

    /** The ended phases that are kept, oldest first. */
    Collection<PhaseRun> ended() {
        return Collections.unmodifiableCollection(ended.values());
    }

    /** A phase's most recent completion. */
    Optional<PhaseRun> latest(String phase) {
        return ended.descendingMap().values().stream()
                .filter(run -> run.phase().equals(phase))
                .findFirst();
    }

    void update(JobRecord record) {
        this.record = record;
    }

    void remember(PhaseRun run) {
        ended.put(run.run().run(), run);
    }

    void forget(RunId run) {
        ended.remove(run.run());
    }
}
