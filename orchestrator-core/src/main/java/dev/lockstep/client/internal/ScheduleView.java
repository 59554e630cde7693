package dev.lockstep.client.internal;

import com.google.common.base.Strings;
import dev.lockstep.client.JobState;
import dev.lockstep.cron.Cron;
import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.ScheduleRecord;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A schedule, which has the name of its job.
 *
 * @param nextRun null while it is paused
 * @param lastRun the last scheduled time that started a job
 * @param lastJob that job's id
 * @param problem why this program cannot work out its next run, such as a time zone that this JDK lacks
 * @param after the name of the jobs that it runs after, if it has no cron line
 * @param lastState that of the last job, unless it has been deleted
 * @param skipping null unless it has skipped slots since it last started one
 * @param backfillLeft how many runs a backfill has yet to start
 */
public record ScheduleView(
        String name,
        @Nullable String cron,
        String timezone,
        String overlap,
        String catchUp,
        boolean paused,
        @Nullable Instant nextRun,
        @Nullable Instant lastRun,
        @Nullable String lastJob,
        @Nullable String problem,
        @Nullable String after,
        @Nullable JobState lastState,
        @Nullable Skipping skipping,
        int backfillLeft) {
    /** How many slots were skipped in a row, and the last of them with its reason. */
    public record Skipping(int slots, String slot, String reason) {}

    static ScheduleView of(ScheduleRecord schedule, Optional<JobRecord> lastJob, long now) {
        ScheduleSpec spec = schedule.spec();
        Instant after = Instant.ofEpochMilli(Math.max(now, schedule.handledUntil()));
        Instant next = null;
        String problem = null;
        try {
            next = spec.after() == null ? Cron.of(spec).next(after).orElse(null) : null;
        } catch (RuntimeException e) {
            problem = "its cron line or time zone cannot be used here: " + Views.describe(e);
        }
        ScheduleRecord.Skip skip = schedule.lastSkip();
        return new ScheduleView(
                schedule.name(),
                Strings.emptyToNull(spec.cron()),
                spec.timezone(),
                spec.overlap().name().toLowerCase(Locale.ROOT),
                spec.catchUp().name().toLowerCase(Locale.ROOT),
                schedule.paused(),
                schedule.paused() ? null : next,
                schedule.lastSlot() == null ? null : Instant.parse(schedule.lastSlot()),
                schedule.lastJob(),
                problem,
                spec.after(),
                lastJob.map(job -> JobState.valueOf(job.state().name())).orElse(null),
                skip == null ? null : new Skipping(skip.slots(), skip.slot(), skip.reason()),
                schedule.backfill() == null ? 0 : schedule.backfill().left());
    }
}
