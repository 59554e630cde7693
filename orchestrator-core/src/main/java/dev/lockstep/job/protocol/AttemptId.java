package dev.lockstep.job.protocol;

/** One start of one task. */
public record AttemptId(PhaseId phase, int index, int attempt) {}
