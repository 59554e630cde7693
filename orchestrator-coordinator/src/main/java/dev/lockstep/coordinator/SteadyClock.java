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

    private static final long TRIAL_MILLIS = 60_000;

    private @Nullable Offset believed;
    private @Nullable Offset onTrial;

    /** How far the wall clock is ahead of the monotonic one, and since when by the latter. */
    private record Offset(long millis, long since) {
        boolean isNear(long other) {
            return Math.abs(other - millis) <= SMALL_MILLIS;
        }
    }

    public DecisionTime read(long wallMillis, long monotonicMillis) {
        long offset = wallMillis - monotonicMillis;
        if (believed == null || believed.isNear(offset)) {
            believed = new Offset(offset, believed == null ? monotonicMillis : believed.since());
            onTrial = null;
        } else if (onTrial == null || !onTrial.isNear(offset)) {
            onTrial = new Offset(offset, monotonicMillis);
        } else if (monotonicMillis - onTrial.since() >= TRIAL_MILLIS) {
            believed = new Offset(offset, onTrial.since());
            onTrial = null;
        }
        return new DecisionTime(
                monotonicMillis + believed.millis(), Duration.ofMillis(monotonicMillis - believed.since()));
    }
}
