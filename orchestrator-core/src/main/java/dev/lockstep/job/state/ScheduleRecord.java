package dev.lockstep.job.state;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * A stored schedule.
 *
 * @param name that of its job
 * @param handledUntil no slot at or before this time fires any more, even if the clock is set back by hours
 * @param lastSlot the last slot that started a job, in ISO 8601
 * @param lastJob that job's id
 */
@Withers
public record ScheduleRecord(
        String name,
        JobHeader.Bundle bundle,
        ScheduleSpec spec,
        boolean paused,
        long handledUntil,
        @Nullable String lastSlot,
        @Nullable String lastJob)
        implements ScheduleRecordBuilder.With {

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
