package dev.lockstep.job.state;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored schedule.
 *
 * @param name that of its job
 * @param handledUntil no slot at or before this time fires any more, even if the clock is set back by hours
 * @param lastSlot the last slot that started a job, in ISO 8601
 * @param lastJob that job's id
 * @param activeSince when it was last added or resumed
 * @param lastSkip null unless it has skipped a slot since it last started one
 * @param due with {@code after}, the slots of the successes that have not started a job yet
 */
@Withers
public record ScheduleRecord(
        String name,
        JobHeader.Bundle bundle,
        ScheduleSpec spec,
        boolean paused,
        long handledUntil,
        @Nullable String lastSlot,
        @Nullable String lastJob,
        @Since(2) long activeSince,
        @Since(2) @Nullable Skip lastSkip,
        @Since(2) List<String> due,
        @Since(2) @Nullable Backfill backfill)
        implements ScheduleRecordBuilder.With {

    /** The last of so many slots in a row that started no job. */
    public record Skip(String slot, String reason, int slots) {}

    /**
     * The past slots that are still to be started.
     *
     * @param next the first of them
     * @param parallel a run starts while the schedule has fewer unfinished ones than this
     */
    public record Backfill(long next, int left, int parallel, String by) {}

    public static ScheduleRecord added(String name, JobHeader.Bundle bundle, ScheduleSpec spec, long now) {
        return new ScheduleRecord(name, bundle, spec, false, now, null, null, now, null, List.of(), null);
    }

    public ScheduleRecord skipped(String slot, String reason) {
        return withLastSkip(new Skip(slot, reason, lastSkip == null ? 1 : lastSkip.slots() + 1));
    }

    public ScheduleRecord passed(long slot) {
        return withHandledUntil(Math.max(handledUntil, slot));
    }

    public ScheduleRecord rewound(long now) {
        return withHandledUntil(now);
    }

    public ScheduleRecord started(String slot, String job) {
        return withLastSlot(slot).withLastJob(job);
    }
}
