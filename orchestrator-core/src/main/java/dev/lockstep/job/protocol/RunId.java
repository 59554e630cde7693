package dev.lockstep.job.protocol;

import dev.lockstep.value.StoredAs;

/** Where a phase's results are kept: under its first opening, which a user's retry adds to. */
public record RunId(long job, @StoredAs("run") int firstOpening) {}
