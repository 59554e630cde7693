package dev.lockstep.scheduler.maintenance;

import dev.lockstep.job.state.Ledger;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.JobTable;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.Text;
import dev.lockstep.value.Versioned;

/** Holds unfinished jobs to {@code --store-budget}. {@link JobExpiry} makes room among the finished ones. */
public final class StoreBudget {
    /** The share of the budget that is too small to matter. */
    private static final int SLACK = 64;

    private StoreBudget() {}

    /**
     * Fails a phase whose results take unfinished jobs past the budget. A job that has no more than an equal share of it
     * goes on, so that the one that filled the store cannot fail the others; so does a clean-up phase that stores little.
     *
     * @param grown the phase with its newest results counted
     */
    public static PhaseRun haltedIfOver(OpenPhase phase, PhaseRun grown, DecisionContext at) {
        JobTable jobs = at.state().jobs();
        long budget = at.retention().budget();
        long added = grown.counts().storedBytes() - phase.run().counts().storedBytes();
        long own = phase.job().record().storedBytes() + added;
        if (jobs.liveBytes() + added <= budget
                || own <= budget / jobs.live().size()
                || (grown.halt() != null && grown.halt().stopsTasks())
                || (grown.context().followsAbort() && grown.counts().storedBytes() <= budget / SLACK)) {
            return grown;
        }
        String reason =
                "unfinished jobs pass the store's budget of %s, and this one takes %s; write less output, or start the agents with a larger --store-budget"
                        .formatted(Text.size(budget), Text.size(own));
        return grown.withHalt(new PhaseRun.Halt(PhaseRun.Stage.FAILED, reason, true));
    }

    /** Submits write the ledger too, so it is corrected only when it is off by enough to matter. */
    public static Step correctLedger(DecisionContext at) {
        Versioned<Ledger> stored = at.state().ledger();
        long budget = at.retention().budget();
        long liveBytes = at.state().jobs().liveBytes();
        return stored.value().budget() == budget && Math.abs(stored.value().liveBytes() - liveBytes) <= budget / SLACK
                ? Step.NONE
                : Step.of(new Change.SaveLedger(
                        new Ledger(stored.value().lastJob(), liveBytes, budget), stored.version()));
    }
}
