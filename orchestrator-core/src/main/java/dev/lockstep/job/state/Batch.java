package dev.lockstep.job.state;

import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * Tasks that wait for a worker with the same attempt counts, delay and worker.
 *
 * @param notBefore the end of their retry delay, or zero
 * @param failedOn the worker that they avoid for a while
 * @param pinnedTo the only worker that may run them
 * @param prefers the worker that has the files which they read, and gets them if it has room
 */
@Withers
public record Batch(
        IndexSet tasks,
        AttemptCounts tries,
        long notBefore,
        @Nullable String failedOn,
        @Nullable String pinnedTo,
        @Since(2) @Nullable String prefers)
        implements BatchBuilder.With {
    public static Batch ready(IndexSet tasks, AttemptCounts tries, @Nullable String pinnedTo) {
        return new Batch(tasks, tries, 0, null, pinnedTo, null);
    }

    public Batch pinnedTo(String worker) {
        return withPinnedTo(worker);
    }

    /** Equal for batches that may run on the same workers. */
    public Batch constraints() {
        return terms().withPrefers(null);
    }

    /** What it is without its tasks: equal for batches that can be merged. */
    public Batch terms() {
        return withTasks(IndexSet.EMPTY);
    }
}
