package dev.lockstep.job.state;

/** Where a task stands. A cancelled one was stopped; a skipped one never started before its phase ended. */
public enum StoredTaskState {
    PENDING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    CANCELLED,
    SKIPPED
}
