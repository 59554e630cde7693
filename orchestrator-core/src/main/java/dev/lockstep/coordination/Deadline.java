package dev.lockstep.coordination;

import java.time.Duration;

/** The end of a wait, on the monotonic clock. */
public record Deadline(long nanos) {
    /** A century, which unlike {@link Long#MAX_VALUE} can be added to the clock. */
    public static final Duration FOREVER = Duration.ofDays(36_500);

    public static Deadline never() {
        return after(FOREVER);
    }

    public static Deadline after(Duration wait) {
        return new Deadline(System.nanoTime() + (wait.compareTo(FOREVER) < 0 ? wait : FOREVER).toNanos());
    }

    public long remainingNanos() {
        return Math.max(0, nanos - System.nanoTime());
    }

    public boolean hasPassed() {
        return remainingNanos() == 0;
    }
}
