package dev.lockstep.job;

/** Where a phase's results are kept: under its first opening, which a user's retry adds to. */
public record RunId(long job, int run) {}
