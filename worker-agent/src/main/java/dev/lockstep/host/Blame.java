package dev.lockstep.host;

import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.AttemptId;
import dev.lockstep.job.PhaseId;
import java.util.Map;

/**
 * Decides whether a task that was lost to a full disk or a lack of processes is charged with the loss. One that ran
 * alone is. Among several the cause cannot be told, so each is let off, but only a few times, since a task that exhausts
 * the host every time must still end.
 */
final class Blame {
    static final int UNCOUNTED_LOSSES = 3;
    private static final int TASKS_REMEMBERED = 10_000;

    private final Map<Key, Integer> losses = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(TASKS_REMEMBERED)
            .<Key, Integer>build()
            .asMap();

    private record Key(PhaseId phase, int index) {}

    Verdict lose(AttemptId attempt, String reason, boolean ranAlone) {
        Key task = new Key(attempt.phase(), attempt.index());
        return Verdict.lost(reason, !ranAlone && losses.merge(task, 1, Integer::sum) <= UNCOUNTED_LOSSES);
    }
}
