package dev.lockstep.client;

/** Where a job stands. */
public enum JobState {
    /** Stored, and not started yet. */
    PENDING,
    RUNNING,
    /** No new task starts until it is resumed. */
    PAUSED,
    SUCCEEDED,
    FAILED,
    CANCELLED;

    /** Whether nothing more happens, unless the job is retried. */
    public boolean isFinished() {
        return this == SUCCEEDED || this == FAILED || this == CANCELLED;
    }
}
