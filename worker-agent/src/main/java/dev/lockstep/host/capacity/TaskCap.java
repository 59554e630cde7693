package dev.lockstep.host.capacity;

import java.util.concurrent.TimeUnit;

/**
 * How many tasks a host may run at once, based on the kernel's limits and on past shortages. What a task needs is only
 * an estimate, so a shortage halves the cap, which then grows back slowly. Times are readings of
 * {@link System#nanoTime}.
 */
final class TaskCap {
    private static final int UNLIMITED = Integer.MAX_VALUE;

    /** Shortages within this time count as one, since the tasks that a shortage hits end at about the same time. */
    private static final long SAME_SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long GROWTH_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Above the largest number of slots, so a cap that has grown this far is lifted. */
    private static final int MAX_CAP = 1_024;

    private long measured = UNLIMITED;
    private int learned = UNLIMITED;
    private long changedAt;

    int value() {
        return (int) Math.min(measured, learned);
    }

    /** Whether a past shortage sets the cap, rather than the last measurement. */
    boolean isLearned() {
        return learned < measured;
    }

    void onMeasured(int running, int roomFor, long now) {
        measured = (long) running + roomFor;
        if (learned != UNLIMITED && roomFor > 0 && now - changedAt >= GROWTH_NANOS) {
            // Nothing is measured while the host is idle, so several steps may be due.
            for (long steps = (now - changedAt) / GROWTH_NANOS; steps > 0 && learned != UNLIMITED; steps--) {
                learned = learned >= MAX_CAP ? UNLIMITED : learned + Math.max(1, learned / 4);
            }
            changedAt = now;
        }
    }

    void onShortage(int running, long now) {
        if (learned == UNLIMITED || now - changedAt >= SAME_SHORTAGE_NANOS) {
            learned = Math.max(1, Math.min(learned, running) / 2);
            changedAt = now;
        }
    }
}
