package dev.lockstep.spec;

import com.google.common.hash.Hashing;
import com.google.common.io.ByteStreams;
import com.google.common.io.FileBackedOutputStream;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The items of a phase, each ended by a NUL, as they are stored.
 *
 * @param columns the variables of a table, whose items are its rows
 */
record ItemList(int count, Bytes content, List<String> columns) {
    static final ItemList EMPTY = new ItemList(0, Bytes.EMPTY);

    /** Bounds the reading of endless blank lines, which do not count towards the limit on stored bytes. */
    static final int MOST_CHARACTERS = 2 * Limits.PHASE_DATA_BYTES;

    ItemList(int count, Bytes content) {
        this(count, content, List.of());
    }

    static ItemList of(List<String> items) {
        return items.isEmpty() ? EMPTY : new ItemList(items.size(), Bytes.of(String.join("\0", items) + "\0"));
    }

    /** {@code glob} is the pattern of {@code each_file}, if that found the items. */
    FanOut fanOut(@Nullable String glob) {
        return new FanOut.Listed(
                count, Hashing.sha256().hashBytes(content.array()).toString(), glob, columns);
    }

    static RefusedException tooLarge() {
        return new RefusedException("it is over the limit of " + Text.size(Limits.PHASE_DATA_BYTES));
    }

    static RefusedException tooLong(long line) {
        return new RefusedException("line " + line + " is over the limit of " + Text.size(Limits.VALUE_BYTES));
    }

    /** Collects a file's items on disk, so that a file past a limit is refused in a small heap. */
    static final class Builder implements Closeable {
        private final FileBackedOutputStream buffered = new FileBackedOutputStream(4 * Limits.MIB);
        private final OutputStream out = new BufferedOutputStream(buffered);
        private List<String> columns = List.of();
        private int items;
        private int bytes;

        void setColumns(List<String> variables) {
            columns = List.copyOf(variables);
        }

        void add(byte[] item, long line) throws IOException {
            bytes += item.length + 1;
            if (item.length > Limits.VALUE_BYTES) {
                throw tooLong(line);
            }
            if (bytes > Limits.PHASE_DATA_BYTES) {
                throw tooLarge();
            }
            if (++items > Limits.TASKS) {
                throw new RefusedException("it is over the limit of " + Text.count(Limits.TASKS, "item"));
            }
            out.write(item);
            out.write(0);
        }

        ItemList build() throws IOException {
            out.flush();
            // Reading into an array of the known size needs half the heap that joining pieces does.
            byte[] content = new byte[bytes];
            try (InputStream stored = buffered.asByteSource().openStream()) {
                ByteStreams.readFully(stored, content);
            }
            return new ItemList(items, Bytes.wrap(content), columns);
        }

        @Override
        public void close() throws IOException {
            buffered.reset();
        }
    }
}
