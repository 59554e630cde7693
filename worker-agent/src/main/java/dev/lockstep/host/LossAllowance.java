package dev.lockstep.host;

import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.PhaseId;
import java.util.Map;

/**
 * Limits how often a task may be lost on this worker without the loss counting against it. When several tasks share a
 * full disk or a shortage of processes, the cause is unknown, so none is blamed. The limit ensures that a task that
 * always exhausts the host still fails in the end.
 */
final class LossAllowance {
    private static final int UNCOUNTED_LOSSES = 3;
    private static final int TASKS_REMEMBERED = 10_000;

    private final Map<Key, Integer> losses = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(TASKS_REMEMBERED)
            .<Key, Integer>build()
            .asMap();

    private record Key(PhaseId phase, int index) {}

    /** Uses up one of the task's uncounted losses. Returns false if it has none left. */
    boolean take(AttemptId attempt) {
        return losses.merge(new Key(attempt.phase(), attempt.index()), 1, Integer::sum) <= UNCOUNTED_LOSSES;
    }
}
