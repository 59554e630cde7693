package dev.lockstep.job.definition;

import dev.lockstep.value.Since;
import dev.lockstep.value.Text;
import org.jspecify.annotations.Nullable;

/**
 * Phases that repeat.
 *
 * @param first the position of its first phase in the job
 * @param last the position of its last phase
 * @param until the phase whose output ends the loop with the line {@code done}
 * @param needs null if the key is absent
 */
public record Loop(
        String name,
        int first,
        int last,
        int repeat,
        @Nullable String until,
        boolean continueOnLimit,
        @Since(2) @Nullable Needs needs) {
    public boolean contains(int position) {
        return first <= position && position <= last;
    }

    /** Whether it is a failure that the last round has ended without the line {@code done}. */
    public boolean failsAtLimit() {
        return until != null && !continueOnLimit;
    }

    public String limitReason() {
        return "loop %s reached its limit of %s, and %s never wrote the line done"
                .formatted(name, Text.count(repeat, "round"), until);
    }
}
