package dev.lockstep.client.internal;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A schedule, which has the name of its job.
 *
 * @param nextRun null while it is paused
 * @param lastRun the last scheduled time that started a job
 * @param lastJob that job's id
 * @param problem why this program cannot work out its next run, such as a time zone that this JDK lacks
 */
public record ScheduleView(
        String name,
        String cron,
        String timezone,
        String overlap,
        String catchUp,
        boolean paused,
        @Nullable Instant nextRun,
        @Nullable Instant lastRun,
        @Nullable String lastJob,
        @Nullable String problem) {}
