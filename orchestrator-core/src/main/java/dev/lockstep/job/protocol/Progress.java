package dev.lockstep.job.protocol;

import org.jspecify.annotations.Nullable;

/**
 * What a task last said of itself.
 *
 * @param fraction from 0 to 1
 */
public record Progress(@Nullable Double fraction, @Nullable String message) {
    public static final int MESSAGE_CHARACTERS = 200;
}
