package dev.lockstep.files;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;

/** Finds the blobs of stored files, wherever they are. Safe for use by many threads. */
public interface BlobSource {
    /** The caller may close the blob. Throws {@link FilesUnavailableException} if no undamaged copy can be read now. */
    Blob get(StoredFiles files, HashCode hash);
}
