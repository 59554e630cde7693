package dev.lockstep.client.internal;

import dev.lockstep.client.TaskState;
import org.jspecify.annotations.Nullable;

/**
 * Which of a job's tasks to read.
 *
 * @param phase null for all phases, in order
 * @param round of a loop; null for the latest
 * @param state null for any
 * @param fromIndex where to start in each phase: for the next page, one past the last index that was read
 */
public record TaskQuery(
        @Nullable String phase,
        @Nullable Integer round,
        @Nullable TaskState state,
        int fromIndex) {
    public static final TaskQuery ALL = new TaskQuery(null, null, null, 0);
}
