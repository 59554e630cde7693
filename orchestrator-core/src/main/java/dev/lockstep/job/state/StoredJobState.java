package dev.lockstep.job.state;

/** Where a job stands. It is pending until its first task is offered. */
public enum StoredJobState {
    PENDING,
    RUNNING,
    PAUSED,
    SUCCEEDED,
    FAILED,
    CANCELLED;

    public boolean finished() {
        return this == SUCCEEDED || this == FAILED || this == CANCELLED;
    }
}
