package dev.lockstep.process.tree;

import java.util.SplittableRandom;

/**
 * What tells a launch's descendants from all other processes, however far they stray. They inherit it twice: as a
 * variable, and as their limit on file locks, which Linux shows but does not enforce. The limit outlasts
 * {@code env -i} and daemons that overwrite their environment; the variable outlasts a nested supervisor's limit.
 *
 * @param supervisor nine digits; part of the variable's name, so that a supervisor inside a task adds its own
 */
public record ProcessTag(int supervisor, long launch) {
    private static final long LAUNCHES = 1_000_000_000;

    public static int newSupervisorId() {
        return new SplittableRandom().nextInt(100_000_000, 1_000_000_000);
    }

    public String variable() {
        return "LOCKSTEP_OWNER_" + supervisor;
    }

    public String value() {
        return Long.toString(launch);
    }

    public long limit() {
        return supervisor * LAUNCHES + launch % LAUNCHES;
    }
}
