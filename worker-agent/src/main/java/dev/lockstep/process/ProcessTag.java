package dev.lockstep.process;

import java.util.SplittableRandom;

/**
 * What tells a launch's descendants from all other processes, however far they stray. They inherit it twice: as a
 * variable, and as their limit on file locks, which Linux shows but does not enforce. The limit outlasts
 * {@code env -i} and daemons that overwrite their environment; the variable outlasts a nested supervisor's limit.
 *
 * @param supervisor nine digits; part of the variable's name, so that a supervisor inside a task adds its own
 */
record ProcessTag(int supervisor, long launch) {
    private static final long LAUNCHES = 1_000_000_000;

    static int newSupervisorId() {
        return new SplittableRandom().nextInt(100_000_000, 1_000_000_000);
    }

    String variable() {
        return "LOCKSTEP_OWNER_" + supervisor;
    }

    String value() {
        return Long.toString(launch);
    }

    long limit() {
        return supervisor * LAUNCHES + launch % LAUNCHES;
    }
}
