package dev.lockstep.job.definition;

import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A phase's retries, timeouts and allowed failures.
 *
 * @param retryOn the exit codes worth a retry; all of them if empty
 * @param atMostOnce {@code on_lost: fail}
 * @param linger null unless the job file sets it; see {@link #lingerOrDefault}
 * @param lostAfter null if the job file does not set it; it then follows from an attempt's age
 */
@Withers
public record FailurePolicy(
        int retries,
        Duration retryDelay,
        List<Integer> retryOn,
        @Nullable Duration timeout,
        @Nullable Duration stallTimeout,
        Duration killGrace,
        Allowance allowFailures,
        boolean failFast,
        boolean atMostOnce,
        @Since(2) @Nullable Duration linger,
        @Since(2) @Nullable Duration lostAfter)
        implements FailurePolicyBuilder.With {

    public static final FailurePolicy DEFAULT = new FailurePolicy(
            0,
            Duration.ofSeconds(1),
            List.of(),
            null,
            null,
            Duration.ofSeconds(10),
            Allowance.NONE,
            true,
            false,
            null,
            null);

    private static final Duration DEFAULT_LINGER = Duration.ofSeconds(2);

    /** How long the processes that a command leaves behind get to end by themselves. */
    public Duration lingerOrDefault() {
        return linger == null ? DEFAULT_LINGER : linger;
    }

    /** How many tasks may fail: a count, or millionths of all tasks, so that percentages round exactly. */
    public record Allowance(int count, int millionths) {
        public static final Allowance NONE = new Allowance(0, 0);

        /** As it is written in a job file. */
        public String describe() {
            return millionths == 0
                    ? Integer.toString(count)
                    : BigDecimal.valueOf(millionths, 4).stripTrailingZeros().toPlainString() + "%";
        }

        public int outOf(int tasks) {
            return count + (int) ((long) tasks * millionths / 1_000_000);
        }
    }
}
