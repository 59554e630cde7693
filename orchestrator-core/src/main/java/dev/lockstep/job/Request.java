package dev.lockstep.job;

import org.jspecify.annotations.Nullable;

/** What a user asks the coordinator to do with a job. */
public sealed interface Request {
    /** The job's number. */
    long job();

    /** Stops the job; a second one also stops its {@code when: always} phases. */
    record Cancel(long job) implements Request {}

    /** Ends, with no further phase, a job that a local run left behind when it was killed. */
    record Abandon(long job) implements Request {}

    /** Starts no more tasks. */
    record Pause(long job) implements Request {}

    /** Goes on after a pause. */
    record Resume(long job) implements Request {}

    /** Removes a finished job. */
    record Delete(long job) implements Request {}

    /**
     * Runs what did not succeed, and every later phase.
     *
     * @param corrected the job's new file, if it has one
     * @param force whether tasks with {@code on_lost: fail} may run again
     */
    record Retry(long job, JobHeader.@Nullable Bundle corrected, boolean force) implements Request {}
}
