package dev.lockstep.job.definition;

import org.jspecify.annotations.Nullable;

/**
 * Phases that repeat.
 *
 * @param first the position of its first phase in the job
 * @param last the position of its last phase
 * @param until the phase whose output ends the loop with the line {@code done}
 */
public record Loop(
        String name,
        int first,
        int last,
        int repeat,
        @Nullable String until,
        boolean continueOnLimit) {
    public boolean contains(int position) {
        return first <= position && position <= last;
    }
}
