package dev.lockstep.value;

/** A value as it was read, with the version that a write must name to replace exactly that. */
public record Versioned<T>(T value, int version) {}
