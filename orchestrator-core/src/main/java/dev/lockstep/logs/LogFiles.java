package dev.lockstep.logs;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The two files that hold all logs of one job on one worker. Not for use by several threads. */
final class LogFiles implements AutoCloseable {
    private static final String INDEX = "log.index";
    private static final String DATA = "log.data";

    // A FileChannel would be closed when its thread is interrupted.
    private final RandomAccessFile index;
    private final RandomAccessFile data;

    private LogFiles(Path folder, String mode) throws IOException {
        data = new RandomAccessFile(folder.resolve(DATA).toFile(), mode);
        try {
            index = new RandomAccessFile(folder.resolve(INDEX).toFile(), mode);
        } catch (IOException e) {
            data.close();
            throw e;
        }
    }

    static boolean existIn(Path folder) {
        return Files.exists(folder.resolve(INDEX));
    }

    static LogFiles forReading(Path folder) throws IOException {
        return new LogFiles(folder, "r");
    }

    static LogFiles forWriting(Path folder) throws IOException {
        return new LogFiles(Files.isDirectory(folder) ? folder : Files.createDirectories(folder), "rw");
    }

    /** How many whole entries there are. A full disk may have left part of one more. */
    long entries() throws IOException {
        return index.length() / IndexEntry.BYTES;
    }

    List<IndexEntry> readEntries(long from, int count) throws IOException {
        ByteBuffer block = ByteBuffer.wrap(read(index, from * IndexEntry.BYTES, count * IndexEntry.BYTES));
        List<IndexEntry> entries = new ArrayList<>(count);
        while (block.hasRemaining()) {
            entries.add(IndexEntry.read(from + entries.size(), block));
        }
        return entries;
    }

    void write(IndexEntry entry) throws IOException {
        index.seek(entry.offset());
        index.write(entry.toBytes().array());
    }

    long dataBytes() throws IOException {
        return data.length();
    }

    byte[] readData(long offset, int length) throws IOException {
        return read(data, offset, length);
    }

    long readLong(long offset) throws IOException {
        return ByteBuffer.wrap(readData(offset, Long.BYTES)).getLong();
    }

    void writeData(long offset, byte[] bytes, int from, int length) throws IOException {
        data.seek(offset);
        data.write(bytes, from, length);
    }

    void writeLong(long offset, long value) throws IOException {
        writeData(offset, ByteBuffer.allocate(Long.BYTES).putLong(value).array(), 0, Long.BYTES);
    }

    private static byte[] read(RandomAccessFile file, long offset, int length) throws IOException {
        byte[] bytes = new byte[length];
        file.seek(offset);
        file.readFully(bytes);
        return bytes;
    }

    @Override
    public void close() throws IOException {
        try (data) {
            index.close();
        }
    }
}
