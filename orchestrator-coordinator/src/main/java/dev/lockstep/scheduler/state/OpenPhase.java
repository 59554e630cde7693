package dev.lockstep.scheduler.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.state.PhaseRun;
import org.jspecify.annotations.Nullable;

/** A phase that has opened and not yet ended: its stored state, its rules, and what its workers have of it. */
public final class OpenPhase {
    private final LiveJob job;
    private final @Nullable PhaseRules rules;
    private final InFlight inFlight;
    private PhaseRun run;

    /** {@code rules} is null if the job's file cannot be read. Such a job is only ever {@link ForcedEnd ended}. */
    OpenPhase(LiveJob job, PhaseRun run, @Nullable PhaseRules rules, InFlight inFlight) {
        this.job = job;
        this.run = run;
        this.rules = rules;
        this.inFlight = inFlight;
    }

    public LiveJob job() {
        return job;
    }

    public PhaseRun run() {
        return run;
    }

    public PhaseId id() {
        return run.id();
    }

    public boolean hasRules() {
        return rules != null;
    }

    public PhaseRules rules() {
        return requireNonNull(rules);
    }

    public Placement placement() {
        return rules().placement();
    }

    public FailurePolicy failure() {
        return rules().failure();
    }

    public InFlight inFlight() {
        return inFlight;
    }

    /** Whether it has tasks that could start, given a worker with room. */
    public boolean hasTasksToOffer() {
        return rules != null
                && !job.paused()
                && run.halt() == null
                && !run.backlog().batches().isEmpty();
    }

    /** The step that stores a new state of this phase, or none if it is the same. */
    public Step save(PhaseRun changed) {
        return changed.equals(run) ? Step.NONE : Step.of(new Change.SavePhase(changed));
    }

    public Change note(String text) {
        return new Change.Note(run.context().subject(), text);
    }

    void update(PhaseRun run) {
        this.run = run;
    }
}
