package dev.lockstep.job.state;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.value.Limits;

/**
 * The stored record of an attempt. A task's last one tells its state.
 *
 * @param retried whether the task was queued again after it
 */
public record TaskResult(String worker, Outcome outcome, boolean retried) {
    /** The results of this many neighbouring tasks are stored together, as a bucket. */
    public static final int BUCKET_TASKS = 4096;
    /** A bucket's newest results are sealed into a compressed page when they pass this size. */
    public static final int UNSEALED_BYTES = 16 * Limits.KIB;
}
