package dev.lockstep.job.definition;

/**
 * A phase's {@code limits}, which apply to all of an attempt's processes together. Zero means no limit.
 *
 * @param cpuPercent of one core
 */
public record ResourceLimits(long memoryBytes, int cpuPercent) {
    public static final ResourceLimits NONE = new ResourceLimits(0, 0);
}
