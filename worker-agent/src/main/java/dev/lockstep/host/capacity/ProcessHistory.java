package dev.lockstep.host.capacity;

import dev.lockstep.process.os.KernelLimits;
import org.jspecify.annotations.Nullable;

/** Records when the host was last close to its process limit. Times are readings of {@link System#nanoTime}. */
public final class ProcessHistory {
    private long leftWhenIdle;
    private @Nullable Long highAt;
    private @Nullable Long exhaustedAt;
    private String resource = "";

    /** How much of the limit was in use. */
    public enum Level {
        LOW,
        /** Tasks used more than half of the processes that were available when the host was idle. */
        HIGH,
        EXHAUSTED
    }

    /** The highest level in a period, and the description of the limit. */
    public record Peak(Level level, String resource) {}

    void add(KernelLimits headroom, boolean idle, long now) {
        if (idle) {
            leftWhenIdle = headroom.processes();
        }
        resource = headroom.describeProcesses();
        if (headroom.isOutOfProcesses()) {
            exhaustedAt = now;
        } else if (headroom.processes() < Math.min(leftWhenIdle / 2, KernelLimits.AMPLE_PROCESSES)) {
            highAt = now;
        }
    }

    Peak since(long time) {
        if (exhaustedAt != null && exhaustedAt - time >= 0) {
            return new Peak(Level.EXHAUSTED, resource);
        }
        return new Peak(highAt != null && highAt - time >= 0 ? Level.HIGH : Level.LOW, resource);
    }
}
