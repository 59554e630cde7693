package dev.lockstep.job.protocol;

/** Names an offer to one registration. It is never reused. */
public record OfferId(String registration, PhaseId phase, int number) {}
