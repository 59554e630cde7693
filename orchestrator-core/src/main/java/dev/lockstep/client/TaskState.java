package dev.lockstep.client;

/** Where a task stands, or how one of its attempts ended. */
public enum TaskState {
    /** Waiting for its first start, or for another. */
    PENDING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    /** Stopped by a cancel, the job's timeout or the failure of another member of its gang. */
    CANCELLED,
    /** Only of an attempt: its worker died, was cut off or shut down. */
    LOST,
    /** Its phase ended without running it to an outcome. */
    SKIPPED
}
