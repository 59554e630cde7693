package dev.lockstep.job.definition;

import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where and when a phase's tasks may run.
 *
 * @param parallel at most this many at once in the cluster, or {@link #UNLIMITED}
 * @param perWorker at most this many at once on one worker, or {@link #UNLIMITED}
 * @param resources what each task reserves; always at least one slot
 * @param exclusive whether a task holds all of its worker's slots
 * @param pool the pool in which each running task takes a place
 */
@Withers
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
        boolean pauseBefore,
        @Since(2) boolean exclusive,
        @Since(2) @Nullable String pool)
        implements PlacementBuilder.With {
    public static final int UNLIMITED = Integer.MAX_VALUE;

    /** What a task holds on a worker that has these resources in all. */
    public Resources heldOn(Resources worker) {
        return exclusive ? resources.withSlots(Math.max(resources.slots(), worker.slots())) : resources;
    }
}
