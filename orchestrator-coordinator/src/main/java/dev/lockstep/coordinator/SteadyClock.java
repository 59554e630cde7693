package dev.lockstep.coordinator;

import dev.lockstep.scheduler.state.DecisionTime;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The wall clock without its short jumps. After a jump the time runs on from where it was, by the monotonic clock, and
 * follows only once the jump has lasted a minute. It must be read every few seconds.
 */
public final class SteadyClock {
    /** Corrections up to this size are followed at once. */
    private static final long SMALL_MILLIS = 30_000;

    private static final long JUMP_MUST_LAST_MILLIS = 60_000;

    private @Nullable Offset accepted;
    private @Nullable Offset jumped;

    /** How far the wall clock is ahead of the monotonic one, and since when by the latter. */
    private record Offset(long millis, long since) {
        boolean isNear(long other) {
            return Math.abs(other - millis) <= SMALL_MILLIS;
        }
    }

    public DecisionTime read(long wallMillis, long monotonicMillis) {
        long offset = wallMillis - monotonicMillis;
        if (accepted == null || accepted.isNear(offset)) {
            accepted = new Offset(offset, accepted == null ? monotonicMillis : accepted.since());
            jumped = null;
        } else if (jumped == null || !jumped.isNear(offset)) {
            jumped = new Offset(offset, monotonicMillis);
        } else if (monotonicMillis - jumped.since() >= JUMP_MUST_LAST_MILLIS) {
            accepted = new Offset(offset, jumped.since());
            jumped = null;
        }
        return new DecisionTime(
                monotonicMillis + accepted.millis(),
                Duration.ofMillis(monotonicMillis - accepted.since()),
                monotonicMillis);
    }
}
