package dev.lockstep.scheduler;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Changes that lead from one valid state to the next, and so are committed together or not at all. Every rule returns
 * one, and changes nothing itself.
 *
 * @param endsTurn whether the rule wants to be asked again once these changes are committed, and no sooner
 */
record Step(List<Change> changes, boolean endsTurn) {
    /** There is nothing to do. */
    static final Step NONE = new Step(List.of(), false);

    static Step of(Change... changes) {
        return new Step(List.of(changes), false);
    }

    static Step of(List<? extends Change> changes) {
        return new Step(List.copyOf(changes), false);
    }

    Step plus(Change... more) {
        return plus(of(more));
    }

    Step plus(Step more) {
        List<Change> all = new ArrayList<>(changes);
        all.addAll(more.changes);
        return new Step(all, endsTurn || more.endsTurn);
    }

    Step endingTurn() {
        return new Step(changes, true);
    }

    boolean isNone() {
        return changes.isEmpty() && !endsTurn;
    }

    /** This step or, if there is nothing to do, the next rule's. */
    Step or(Supplier<Step> next) {
        return isNone() ? next.get() : this;
    }
}
