package dev.lockstep.coordinator;

import java.time.Duration;
import java.util.OptionalLong;

/**
 * How long a coordinator has been failing to commit a decision. It runs on across terms, since coordinators that fail
 * take turns; one that has not led again for a while has been replaced by one that works. Times are in nanoseconds.
 */
final class StallTimer {
    private static final Duration REPLACED_AFTER = Duration.ofSeconds(30);

    private OptionalLong tryingSince = OptionalLong.empty();
    private OptionalLong stoodDownAt = OptionalLong.empty();

    synchronized void onAttempt(long now) {
        if (tryingSince.isEmpty() || isReplaced(now)) {
            tryingSince = OptionalLong.of(now);
        }
        stoodDownAt = OptionalLong.empty();
    }

    synchronized void onProgress() {
        tryingSince = OptionalLong.empty();
    }

    synchronized void onStoodDown(long now) {
        stoodDownAt = OptionalLong.of(now);
    }

    synchronized Duration elapsed(long now) {
        return tryingSince.isEmpty() || isReplaced(now)
                ? Duration.ZERO
                : Duration.ofNanos(now - tryingSince.getAsLong());
    }

    private boolean isReplaced(long now) {
        return stoodDownAt.isPresent() && now - stoodDownAt.getAsLong() > REPLACED_AFTER.toNanos();
    }
}
