package dev.lockstep.client;

/** The state of a phase. */
public enum PhaseState {
    /** The job has not reached it. */
    PENDING,
    RUNNING,
    SUCCEEDED,
    FAILED,
    CANCELLED,
    /** The job went past it or ended before it, or its {@code if} was not met. */
    SKIPPED
}
