package dev.lockstep.value;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** A stream whose bytes are fetched a chunk at a time, as they are read. It holds nothing that needs closing. */
public abstract class ChunkedInputStream extends InputStream {

    private Bytes chunk = Bytes.EMPTY;
    private int position;

    /** The next chunk, or null at the end. */
    protected abstract @Nullable Bytes nextChunk() throws IOException;

    @Override
    public int read() throws IOException {
        return hasMore() ? Byte.toUnsignedInt(chunk.array()[position++]) : -1;
    }

    @Override
    public int read(byte[] target, int from, int maxLength) throws IOException {
        if (maxLength > 0 && !hasMore()) {
            return -1;
        }
        int length = Math.min(maxLength, chunk.size() - position);
        System.arraycopy(chunk.array(), position, target, from, length);
        position += length;
        return length;
    }

    @Override
    public long transferTo(OutputStream out) throws IOException {
        long total = 0;
        while (hasMore()) {
            out.write(chunk.array(), position, chunk.size() - position);
            total += chunk.size() - position;
            position = chunk.size();
        }
        return total;
    }

    private boolean hasMore() throws IOException {
        while (position == chunk.size()) {
            Bytes next = nextChunk();
            if (next == null) {
                return false;
            }
            chunk = next;
            position = 0;
        }
        return true;
    }
}
