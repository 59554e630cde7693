package dev.lockstep.job.definition;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where and when a phase's tasks may run.
 *
 * @param parallel at most this many at once in the cluster, or {@link #UNLIMITED}
 * @param perWorker at most this many at once on one worker, or {@link #UNLIMITED}
 * @param resources what each task reserves; always at least one slot
 */
public record Placement(
        int parallel,
        int perWorker,
        @Nullable String sameWorkerAs,
        Map<String, String> labels,
        Resources resources,
        int minWorkers,
        boolean gang,
        @Nullable Duration waitTimeout,
        @Nullable String gate,
        @Nullable String lock,
        boolean pauseBefore) {
    public static final int UNLIMITED = Integer.MAX_VALUE;
}
