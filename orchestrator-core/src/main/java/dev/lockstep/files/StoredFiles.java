package dev.lockstep.files;

import dev.lockstep.blobs.SetId;
import dev.lockstep.job.protocol.FileSet;

/**
 * A set of files, and all that is needed to read it.
 *
 * @param origin whose files they are, for messages, such as "the artifacts of task 3 of phase align"
 */
public record StoredFiles(SetId id, FileSet summary, String origin) {}
