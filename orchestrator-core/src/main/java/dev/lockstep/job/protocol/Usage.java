package dev.lockstep.job.protocol;

import dev.lockstep.value.Limits;

/**
 * What an attempt's processes have used.
 *
 * @param peakKib the most memory that they were seen to hold at once; 0 if they ended before that was measured
 */
public record Usage(long cpuMillis, long peakKib) {
    public long peakBytes() {
        return peakKib * Limits.KIB;
    }
}
