package dev.lockstep.client.internal;

/**
 * What became of a request about a job.
 *
 * @param applied false if it is stored, but no coordinator has carried it out yet
 */
public record RequestResult(String id, boolean applied) {}
