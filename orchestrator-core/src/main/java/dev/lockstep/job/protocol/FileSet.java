package dev.lockstep.job.protocol;

import dev.lockstep.value.Withers;
import java.util.List;

/**
 * All that ZooKeeper knows of some stored files: a task's artifacts, or files that were sent with a job.
 *
 * @param manifest the SHA-256, in hexadecimal, of the blob that lists them
 * @param files how many there are, without folders
 * @param blobs how many different blobs a whole copy has
 * @param holders the agents that were given a copy; none if the files are in the artifact store
 */
@Withers
public record FileSet(String manifest, int files, long bytes, int blobs, List<String> holders)
        implements FileSetBuilder.With {
    public boolean isInArtifactStore() {
        return holders.isEmpty();
    }
}
