package dev.lockstep.job.protocol;

import org.jspecify.annotations.Nullable;

/**
 * The progress that a task last reported.
 *
 * @param fraction from 0 to 1
 */
public record Progress(@Nullable Double fraction, @Nullable String message) {
    public static final int MESSAGE_CHARACTERS = 200;
}
