package dev.lockstep.value;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A byte buffer that stays in the heap while it is small, and spills to a file when it grows. The file is unlinked as
 * soon as it is open, so that no task can change it and a killed process leaves nothing behind. Safe for many threads.
 */
public final class SpillBuffer extends OutputStream {

    private static final int CHUNK_BYTES = 64 * Limits.KIB;

    private final Location location;
    private final int heapBytes;

    /** The bytes after those in the file. */
    private byte[] tail = new byte[0];

    private int tailLength;
    private @Nullable RandomAccessFile file;
    private long fileLength;

    /** Provides the file's path, if the buffer spills. */
    public interface Location {
        Path newFile() throws IOException;
    }

    public SpillBuffer(Location location) {
        this(location, CHUNK_BYTES);
    }

    private SpillBuffer(Location location, int heapBytes) {
        this.location = location;
        this.heapBytes = heapBytes;
    }

    /** For a command, which has no folder of its own. It needs the system's temporary folder only past 4 MiB. */
    public static SpillBuffer temporary() {
        return new SpillBuffer(() -> Files.createTempFile("lockstep-", null), 4 * Limits.MIB);
    }

    /** Wraps bytes that are in the heap already, without copying them. */
    public static SpillBuffer of(Bytes content) {
        SpillBuffer buffer = temporary();
        buffer.tail = content.array();
        buffer.tailLength = content.size();
        return buffer;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int from, int length) throws IOException {
        int needed = tailLength + length;
        if (needed > heapBytes) {
            if (file == null) {
                file = openUnlinked(location.newFile());
            }
            file.seek(fileLength);
            file.write(tail, 0, tailLength);
            file.write(bytes, from, length);
            fileLength += needed;
            tailLength = 0;
            return;
        }
        if (needed > tail.length) {
            tail = Arrays.copyOf(tail, Math.min(heapBytes, Math.max(needed, 2 * tail.length)));
        }
        System.arraycopy(bytes, from, tail, tailLength, length);
        tailLength = needed;
    }

    private static RandomAccessFile openUnlinked(Path path) throws IOException {
        Path folder = path.resolveSibling("");
        if (!Files.isDirectory(folder)) {
            // A cleaner of old files may have removed it.
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        RandomAccessFile opened = new RandomAccessFile(path.toFile(), "rw");
        Files.deleteIfExists(path);
        return opened;
    }

    public synchronized long size() {
        return fileLength + tailLength;
    }

    /** Reads up to {@code maxLength} bytes from an offset. */
    public synchronized Bytes read(long from, int maxLength) throws IOException {
        byte[] bytes = new byte[(int) Math.min(maxLength, size() - from)];
        int inFile = (int) Math.min(bytes.length, Math.max(0, fileLength - from));
        if (file != null && inFile > 0) {
            file.seek(from);
            file.readFully(bytes, 0, inFile);
        }
        System.arraycopy(tail, (int) Math.max(0, from - fileLength), bytes, inFile, bytes.length - inFile);
        return Bytes.wrap(bytes);
    }

    /** Reads from one offset up to another. */
    public InputStream open(long from, long to) {
        return new ChunkedInputStream() {
            private long next = from;

            @Override
            protected @Nullable Bytes nextChunk() throws IOException {
                if (next >= to) {
                    return null;
                }
                Bytes chunk = SpillBuffer.this.read(next, (int) Math.min(CHUNK_BYTES, to - next));
                next += CHUNK_BYTES;
                return chunk;
            }
        };
    }

    /** Frees the file. {@link #close} does not, since the bytes are read after the writer has closed its stream. */
    public synchronized void discard() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            // Closing can only report a failed write, which no longer matters.
        }
    }
}
