package dev.lockstep.job.state;

import dev.lockstep.job.protocol.FileSet;
import org.jspecify.annotations.Nullable;

/**
 * The sums over the artifacts of a phase's successful tasks.
 *
 * @param largestBytes the most that one task has made. If that task is revoked, it counts anew from zero.
 * @param largestOn the worker that ran that task
 */
public record ArtifactTotals(
        long files, long bytes, long largestBytes, @Nullable String largestOn) {
    static final ArtifactTotals NONE = new ArtifactTotals(0, 0, 0, null);

    ArtifactTotals plus(FileSet set, String worker) {
        return new ArtifactTotals(
                files + set.files(),
                bytes + set.bytes(),
                Math.max(largestBytes, set.bytes()),
                set.bytes() > largestBytes ? worker : largestOn);
    }

    ArtifactTotals minus(FileSet set) {
        return set.bytes() < largestBytes
                ? new ArtifactTotals(files - set.files(), bytes - set.bytes(), largestBytes, largestOn)
                : new ArtifactTotals(files - set.files(), bytes - set.bytes(), 0, null);
    }
}
