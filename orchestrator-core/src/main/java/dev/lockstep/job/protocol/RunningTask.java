package dev.lockstep.job.protocol;

import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * A task that is running now.
 *
 * @param label the task's label, cut to {@link #LABEL_CHARACTERS}
 */
@Withers
public record RunningTask(
        int index,
        int attempt,
        @Nullable String label,
        long startedAt,
        @Nullable Progress progress) implements RunningTaskBuilder.With {
    public static final int LABEL_CHARACTERS = 100;
}
