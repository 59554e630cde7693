package dev.lockstep.client;

/** The state of a task, or how one of its attempts ended. */
public enum TaskState {
    /** Waiting for its first attempt, or for a retry. */
    PENDING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    /** Stopped by a cancel, the job's timeout or the failure of another member of its gang. */
    CANCELLED,
    /** Applies only to an attempt: its worker died, was cut off or shut down. */
    LOST,
    /** Its phase ended without running it to an outcome, or the task that it follows did not succeed. */
    SKIPPED
}
