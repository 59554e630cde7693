package dev.lockstep.blobs;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;

/**
 * The rest of a stored blob, not yet checked.
 *
 * @param remaining how many bytes {@code content} has
 */
public record OpenBlob(InputStream content, long remaining) implements Closeable {
    @Override
    public void close() throws IOException {
        content.close();
    }
}
