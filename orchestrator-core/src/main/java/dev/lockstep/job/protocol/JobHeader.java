package dev.lockstep.job.protocol;

import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * What a job was given when it was stored.
 *
 * @param number unique in the cluster and never reused; the store knows jobs by it
 * @param id how users know it
 * @param bundle the stored {@link Submission}, which only a retry with a corrected file replaces
 * @param slot the schedule's slot that started it, if one did
 */
@Withers
public record JobHeader(
        long number,
        String id,
        String name,
        Bundle bundle,
        long submittedAt,
        @Nullable Slot slot) implements JobHeaderBuilder.With {
    /** A stored {@link Submission} and its size. */
    public record Bundle(String token, long bytes) {}

    /**
     * A firing of the schedule that has the job's name.
     *
     * @param time in ISO 8601, with the schedule's offset
     * @param queued whether it waits for the schedule's earlier runs
     */
    public record Slot(String time, boolean queued) {}

    /**
     * The name of the job's folder on workers. With the time, it differs from that of a job with the same number in a
     * cluster that was wiped.
     */
    public String folder() {
        return number + "-" + submittedAt;
    }
}
