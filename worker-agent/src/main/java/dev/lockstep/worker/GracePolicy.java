package dev.lockstep.worker;

import com.google.common.collect.Comparators;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides the grace that a claim states: how long its tasks may run on after the worker's last write.
 *
 * @param lease how long they may in any case
 * @param byAge whether tasks without {@code lost_after} get one. A coordinator of format 1 would not wait for it.
 */
record GracePolicy(Duration lease, boolean byAge) {
    private static final int AGE_PER_GRACE = 10;
    private static final Duration LONGEST_BY_AGE = Duration.ofMinutes(10);

    /** A grace is stated again when it has grown by one part in so many, which is some 70 writes in a task's life. */
    private static final int GROWTH = 20;

    /** The grace to state, which is the {@code stated} one unless it should change. Null if the lease is enough. */
    @Nullable
    Duration of(@Nullable Duration lostAfter, Duration age, @Nullable Duration stated) {
        if (lostAfter != null) {
            return lostAfter.compareTo(lease) > 0 ? lostAfter : null;
        }
        if (!byAge || age.toMillis() <= AGE_PER_GRACE * lease.toMillis()) {
            return stated;
        }
        Duration earned = Comparators.min(Duration.ofMillis(age.toMillis() / AGE_PER_GRACE), LONGEST_BY_AGE);
        boolean grown = stated == null
                || earned.equals(LONGEST_BY_AGE)
                || earned.minus(stated).compareTo(stated.dividedBy(GROWTH)) > 0;
        return grown && earned.compareTo(lease) > 0 ? earned : stated;
    }
}
