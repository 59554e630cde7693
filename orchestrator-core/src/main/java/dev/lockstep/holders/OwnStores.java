package dev.lockstep.holders;

import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.FolderBlobStore;
import dev.lockstep.job.protocol.FileSet;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The stores that a process reaches without asking an agent.
 *
 * @param disk an agent's own, which has the agent's name
 * @param shared an agent's {@code --artifact-store}, or the folder of a local run
 */
public record OwnStores(
        @Nullable FolderBlobStore disk, @Nullable BlobStore shared) {
    public static final OwnStores NONE = new OwnStores(null, null);

    /** The store that a set of this kind would be in. */
    public Optional<BlobStore> forSet(FileSet files) {
        return Optional.ofNullable(files.isInArtifactStore() ? shared : disk);
    }

    boolean isOwn(String worker) {
        return disk != null && disk.name().equals(worker);
    }
}
