package dev.lockstep.client;

import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the successful tasks of a phase took.
 *
 * @param cpuSeconds null if it was measured for none
 * @param peakMemoryBytes null if it was measured for none
 * @param stragglers the indices of tasks that take far longer than the median: those that are running, and the longest that has ended
 */
public record PhaseUsage(
        Spread durationSeconds,
        @Nullable Spread cpuSeconds,
        @Nullable Spread peakMemoryBytes,
        List<Integer> stragglers) {
    /**
     * The values of one measure.
     *
     * @param median to within 5%
     * @param largestTask the index of the task that had the largest
     */
    public record Spread(BigDecimal median, BigDecimal largest, int largestTask) {}
}
