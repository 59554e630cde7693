package dev.lockstep.job.definition;

import dev.lockstep.value.Since;
import org.jspecify.annotations.Nullable;

/**
 * When a scheduled job runs.
 *
 * @param cron empty if it has {@code after}
 * @param after the name of the jobs whose successes start it
 */
public record ScheduleSpec(
        String cron,
        String timezone,
        Overlap overlap,
        CatchUp catchUp,
        @Since(2) @Nullable String after) {
    /** What happens at a scheduled time while an earlier run is unfinished. */
    public enum Overlap {
        SKIP,
        QUEUE,
        ALLOW
    }

    /** What happens to scheduled times that passed while no coordinator ran. */
    public enum CatchUp {
        NONE,
        LATEST
    }
}
