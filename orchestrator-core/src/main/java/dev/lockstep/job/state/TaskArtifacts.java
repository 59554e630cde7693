package dev.lockstep.job.state;

import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.protocol.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * The artifacts of a task's accepted attempt.
 *
 * @param files null if it left nothing
 */
public record TaskArtifacts(
        int index, int attempt, @Nullable FileSet files) {
    public static TaskArtifacts of(Outcome success) {
        return new TaskArtifacts(success.index(), success.task().attempt(), success.artifacts());
    }
}
