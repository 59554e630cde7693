package dev.lockstep.job.state;

import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.value.Limits;

/**
 * What storing a job must know, in one node, so that it costs the same however many jobs there are.
 *
 * @param lastJob the highest number given out
 * @param liveBytes what unfinished jobs take in the store: raised by each submit, corrected by the coordinator
 * @param budget what all jobs may take
 */
public record Ledger(long lastJob, long liveBytes, long budget) {
    public static final Ledger EMPTY = new Ledger(0, 0, 256L * Limits.MIB);

    public Ledger admitting(JobHeader job) {
        return new Ledger(job.number(), liveBytes + job.bundle().bytes(), budget);
    }

    public boolean hasRoomFor(long bytes) {
        return liveBytes + bytes <= budget;
    }
}
