package dev.lockstep.job.state;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.protocol.JobHeader;
import org.jspecify.annotations.Nullable;

/**
 * A stored schedule.
 *
 * @param name that of its job
 * @param handledUntil no slot at or before this time fires any more, even if the clock is set back by hours
 * @param lastSlot the last slot that started a job, in ISO 8601
 * @param lastJob that job's id
 */
public record ScheduleRecord(
        String name,
        JobHeader.Bundle bundle,
        ScheduleSpec spec,
        boolean paused,
        long handledUntil,
        @Nullable String lastSlot,
        @Nullable String lastJob) {

    public ScheduleRecord passed(long slot) {
        return new ScheduleRecord(name, bundle, spec, paused, Math.max(handledUntil, slot), lastSlot, lastJob);
    }

    public ScheduleRecord rewound(long now) {
        return new ScheduleRecord(name, bundle, spec, paused, now, lastSlot, lastJob);
    }

    public ScheduleRecord started(String slot, String job) {
        return new ScheduleRecord(name, bundle, spec, paused, handledUntil, slot, job);
    }

    public ScheduleRecord withPaused(boolean paused) {
        return new ScheduleRecord(name, bundle, spec, paused, handledUntil, lastSlot, lastJob);
    }
}
