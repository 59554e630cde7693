package dev.lockstep.job;

/** One start of one task. */
public record AttemptId(PhaseId phase, int index, int attempt) {}
