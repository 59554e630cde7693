package dev.lockstep.job.protocol;

import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * A task that is running now.
 *
 * @param label the task's label, cut to {@link #LABEL_CHARACTERS}
 * @param usage null until it has been measured
 */
@Withers
public record RunningTask(
        int index,
        int attempt,
        @Nullable String label,
        long startedAt,
        @Nullable Progress progress,
        @Since(2) @Nullable Usage usage)
        implements RunningTaskBuilder.With {
    public static final int LABEL_CHARACTERS = 100;

    public RunningTask(int index, int attempt, @Nullable String label, long startedAt, @Nullable Progress progress) {
        this(index, attempt, label, startedAt, progress, null);
    }
}
