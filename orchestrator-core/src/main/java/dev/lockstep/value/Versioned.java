package dev.lockstep.value;

/** A value with the version of its node, which a conditional write must give to replace it. */
public record Versioned<T>(T value, int version) {}
