package dev.lockstep.scheduler.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.state.Overrides;
import dev.lockstep.job.state.PhaseRun;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A phase that has opened and not yet ended: its stored state, its rules, and its offers, members and reports. */
public final class OpenPhase {
    private final LiveJob job;
    private @Nullable PhaseRules rules;
    private final InFlight inFlight;
    private PhaseRun run;

    /** {@code rules} is null if the job's file cannot be read. Such a job is only ever ended by force. */
    OpenPhase(LiveJob job, PhaseRun run, @Nullable PhaseRules rules, InFlight inFlight) {
        this.job = job;
        this.run = run;
        this.rules = rules;
        this.inFlight = inFlight;
        onOverrides();
    }

    /** Settings are only ever added or replaced, so they can be applied on top of earlier ones. */
    void onOverrides() {
        Overrides overrides = job.record().overrides();
        rules = rules == null || overrides == null ? rules : rules.with(overrides.of(run.phase()));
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

    Optional<String> followedName() {
        return rules == null
                ? Optional.empty()
                : Optional.ofNullable(rules.chain().followed());
    }

    /** With {@code follows}, the run of its tasks' partners. */
    public Optional<PhaseRun> followed() {
        return followedName().map(name -> job.latest(name).orElseThrow());
    }

    /** With {@code follows}, how many tasks have a partner that has succeeded, and have not been queued yet. */
    public int dueTasks() {
        return followed()
                .map(followed -> followed.counts().succeeded() - queuedTasks())
                .orElse(0);
    }

    /** With {@code follows}, how many tasks may still be queued. */
    public int comingTasks() {
        return dueTasks()
                + followed()
                        .filter(followed -> !followed.stage().ended())
                        .map(PhaseRun::unsettled)
                        .orElse(0);
    }

    private int queuedTasks() {
        return run.total()
                - run.unsettled()
                + run.backlog().out()
                + run.backlog().size();
    }

    /** Whether every task that will ever run has been queued. */
    public boolean hasQueuedAll() {
        return followed()
                .map(followed -> followed.stage().ended() && dueTasks() == 0)
                .orElse(run.backlog().queued() == run.total());
    }

    /** The step that stores a new state of this phase, or none if it is the same. */
    public Step save(PhaseRun changed) {
        return changed.equals(run) ? Step.NONE : Step.of(new Change.SavePhase(changed));
    }

    public Change note(String text) {
        return Change.Note.of(run.context(), text);
    }

    void update(PhaseRun run) {
        this.run = run;
    }
}
