package dev.lockstep.client;

/** The state of a job. */
public enum JobState {
    /** Stored, and not started yet. */
    PENDING,
    RUNNING,
    /** No new task starts until it is resumed. */
    PAUSED,
    SUCCEEDED,
    FAILED,
    CANCELLED;

    /** Whether the job has ended. Only a retry starts it again. */
    public boolean isFinished() {
        return this == SUCCEEDED || this == FAILED || this == CANCELLED;
    }
}
