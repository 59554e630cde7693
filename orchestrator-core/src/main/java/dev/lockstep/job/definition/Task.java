package dev.lockstep.job.definition;

import dev.lockstep.value.Bytes;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What sets one task apart from the others of its phase.
 *
 * @param env variables on top of the job's and the phase's
 * @param item the value of {@code ITEM}
 * @param label its name in tables and logs: its item, its matrix values or its name
 */
public record Task(
        Command command,
        Map<String, String> env,
        @Nullable Bytes item,
        @Nullable String label) {
    public Task withItem(Bytes other) {
        return new Task(command, env, other, label);
    }
}
