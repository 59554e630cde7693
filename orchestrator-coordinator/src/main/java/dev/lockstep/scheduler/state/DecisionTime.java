package dev.lockstep.scheduler.state;

import java.time.Duration;

/**
 * The time of a decision.
 *
 * @param millis since the epoch
 * @param steadyFor how long the clock is known to have run without a jump. Deleting old jobs waits for a
 *     steady clock, since it cannot be undone.
 * @param monotonicMillis by a clock that is never set, on which a silent worker's grace is counted
 */
public record DecisionTime(long millis, Duration steadyFor, long monotonicMillis) {
    /** When the clock will have been steady for this long. */
    public long steadyAt(Duration needed) {
        return millis + needed.minus(steadyFor).toMillis();
    }
}
