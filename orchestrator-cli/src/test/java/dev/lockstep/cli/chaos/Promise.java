package dev.lockstep.cli.chaos;

import java.util.Locale;

/**
 * The promises of docs/guarantees.md that can be observed from outside. The fifth is about writes, which only the store
 * sees.
 */
enum Promise {
    NO_JOB_IS_LOST(1),
    TASKS_START_IN_ORDER(2),
    ONE_ACCEPTED_OUTCOME(3),
    ATTEMPTS_DO_NOT_OVERLAP(4),
    LIMITS_HOLD(6),
    EVERY_JOB_ENDS(7),
    NOTHING_IS_LEFT(8),
    ARTIFACTS_SURVIVE_INTACT(10);

    private final int number;

    Promise(int number) {
        this.number = number;
    }

    /** One case in which a promise was not kept. */
    record Violation(Promise promise, String detail) {}

    @Override
    public String toString() {
        return "promise " + number + ", " + name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
