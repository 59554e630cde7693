package dev.lockstep.job.definition;

import org.jspecify.annotations.Nullable;

/**
 * The value of {@code if}.
 *
 * @param phase the phase whose output decides
 * @param line the line that the output must have; null if any line that is not blank will do
 */
public record Condition(String phase, @Nullable String line) {}
