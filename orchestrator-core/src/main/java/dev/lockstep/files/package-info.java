/**
 * Turns a folder's files into blobs and a manifest, and back. It streams, so a set of any size needs a few MiB of heap.
 * Where the blobs are is left to a {@link dev.lockstep.files.BlobSource}.
 */
@NullMarked
package dev.lockstep.files;

import org.jspecify.annotations.NullMarked;
