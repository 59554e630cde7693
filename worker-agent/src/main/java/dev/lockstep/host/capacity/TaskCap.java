package dev.lockstep.host.capacity;

import java.util.concurrent.TimeUnit;

/**
 * How many tasks a host may run at once, by what the kernel has left and by the shortages that it has met. What a task
 * needs is only a guess, so a shortage halves the cap, and it grows back slowly. Times are those of
 * {@link System#nanoTime}.
 */
final class TaskCap {
    private static final int NONE = Integer.MAX_VALUE;

    /** The tasks that one shortage hits end at about the same time, and count as one. */
    private static final long SAME_SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long GROWTH_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** More than any agent has slots. */
    private static final int HIGHEST = 1_024;

    private long measured = NONE;
    private int learned = NONE;
    private long changedAt;

    int value() {
        return (int) Math.min(measured, learned);
    }

    /** Whether it is a past shortage that holds the cap down, rather than the last measurement. */
    boolean isLearned() {
        return learned < measured;
    }

    void onMeasured(int running, int roomFor, long now) {
        measured = (long) running + roomFor;
        if (learned != NONE && roomFor > 0 && now - changedAt >= GROWTH_NANOS) {
            // Nothing is measured while the host is idle, so several steps may be due.
            for (long steps = (now - changedAt) / GROWTH_NANOS; steps > 0 && learned != NONE; steps--) {
                learned = learned >= HIGHEST ? NONE : learned + Math.max(1, learned / 4);
            }
            changedAt = now;
        }
    }

    void onShortage(int running, long now) {
        if (learned == NONE || now - changedAt >= SAME_SHORTAGE_NANOS) {
            learned = Math.max(1, Math.min(learned, running) / 2);
            changedAt = now;
        }
    }
}
