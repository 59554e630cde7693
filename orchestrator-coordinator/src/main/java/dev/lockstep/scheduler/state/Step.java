package dev.lockstep.scheduler.state;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Changes that lead from one valid state to the next, and so are committed together or not at all. Every rule returns
 * one, and changes nothing itself.
 *
 * @param endsTurn whether the rule must not be applied again until these changes are committed
 */
public record Step(List<Change> changes, boolean endsTurn) {
    /** There is nothing to do. */
    public static final Step NONE = new Step(List.of(), false);

    public static Step of(Change... changes) {
        return new Step(List.of(changes), false);
    }

    public static Step of(List<? extends Change> changes) {
        return new Step(List.copyOf(changes), false);
    }

    public Step plus(Change... more) {
        return plus(of(more));
    }

    public Step plus(Step more) {
        List<Change> all = new ArrayList<>(changes);
        all.addAll(more.changes);
        return new Step(all, endsTurn || more.endsTurn);
    }

    public Step endingTurn() {
        return new Step(changes, true);
    }

    public boolean isNone() {
        return changes.isEmpty() && !endsTurn;
    }

    /** This step or, if there is nothing to do, the next rule's. */
    public Step or(Supplier<Step> next) {
        return isNone() ? next.get() : this;
    }
}
