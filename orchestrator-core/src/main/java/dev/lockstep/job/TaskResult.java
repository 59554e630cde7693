package dev.lockstep.job;

/**
 * The stored record of an attempt. A task's last one tells its state.
 *
 * @param retried whether the task was queued again after it
 */
public record TaskResult(String worker, Outcome outcome, boolean retried) {}
