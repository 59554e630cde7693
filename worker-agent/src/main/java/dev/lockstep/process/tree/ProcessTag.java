package dev.lockstep.process.tree;

import java.util.SplittableRandom;

/**
 * Identifies the descendants of one launch, even after they change their parent or session. They inherit the tag in two
 * forms: as an environment variable, and as their limit on file locks, which Linux shows but does not enforce. The
 * limit survives {@code env -i} and daemons that overwrite their environment. The variable survives a nested
 * supervisor, which overwrites the limit.
 *
 * @param supervisorId nine digits; part of the variable's name, so that a nested supervisor adds a second variable
 */
public record ProcessTag(int supervisorId, long launch) {
    private static final long LAUNCH_MODULUS = 1_000_000_000;

    public static int newSupervisorId() {
        return new SplittableRandom().nextInt(100_000_000, 1_000_000_000);
    }

    /** The launch, in at most nine digits. */
    public long number() {
        return launch % LAUNCH_MODULUS;
    }

    public String variable() {
        return "LOCKSTEP_OWNER_" + supervisorId;
    }

    public String value() {
        return Long.toString(number());
    }

    public long limit() {
        return supervisorId * LAUNCH_MODULUS + number();
    }
}
