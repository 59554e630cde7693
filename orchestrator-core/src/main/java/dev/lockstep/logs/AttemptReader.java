package dev.lockstep.logs;

import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads one attempt's log, up to the length that it had when its index entry was read. The attempt may still be
 * writing.
 */
final class AttemptReader {
    private static final int TAIL_STEP_BYTES = 8 * Limits.KIB;

    private final LogFiles files;
    private final IndexEntry entry;
    private final List<Extent> extents = new ArrayList<>();
    private long position;

    AttemptReader(LogFiles files, IndexEntry entry, long position) {
        this.files = files;
        this.entry = entry;
        this.position = position;
    }

    IndexEntry entry() {
        return entry;
    }

    long position() {
        return position;
    }

    boolean hasMore() {
        return position < entry.written();
    }

    /**
     * Skips to the start of the last {@code lines} lines. If the tail has fewer, it skips to the omitted part before
     * the tail, or to the log's start.
     */
    void skipToLastLines(int lines) throws IOException {
        long floor = entry.tailStart() > entry.headEnd() ? entry.tailStart() : 0;
        int missing = lines;
        position = entry.written();
        // The last byte starts no line, even if it is a newline.
        for (long end = position - 1; missing > 0 && end > floor; end -= TAIL_STEP_BYTES) {
            long start = Math.max(floor, end - TAIL_STEP_BYTES);
            byte[] block = readFully(start, end);
            for (int at = block.length - 1; at >= 0 && missing > 0; at--) {
                missing -= block[at] == '\n' ? 1 : 0;
                position = start + at + 1;
            }
        }
        if (missing > 0) {
            position = Math.min(floor, entry.headEnd());
        }
    }

    /** The next bytes or, where bytes were omitted or lost, a line that says so. */
    Bytes read() throws IOException {
        if (position >= entry.headEnd() && position < entry.tailStart()) {
            return skipTo(entry.tailStart());
        }
        try {
            byte[] bytes = readSome(position, entry.written());
            if (position >= entry.headEnd() && !entry.ended()) {
                long currentTailStart =
                        files.readEntries(entry.number(), 1).get(0).tailStart();
                if (position < currentTailStart - (Extent.SLACK_BYTES - Extent.CHUNK_BYTES)) {
                    return skipTo(currentTailStart);
                }
            }
            position += bytes.length;
            return Bytes.wrap(bytes);
        } catch (EOFException e) {
            position = entry.written();
            return Bytes.of("\n[lockstep: the rest of this log was lost in a crash of its host]\n");
        }
    }

    private Bytes skipTo(long resumed) {
        String skipped = Text.size(resumed - position);
        position = resumed;
        return Bytes.of("\n[lockstep: " + skipped + " omitted here: a log keeps its head and tail, "
                + Text.size(entry.limit()) + " in all]\n");
    }

    private byte[] readFully(long start, long end) throws IOException {
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        while (start + whole.size() < end) {
            whole.writeBytes(readSome(start + whole.size(), end));
        }
        return whole.toByteArray();
    }

    private byte[] readSome(long start, long end) throws IOException {
        Extent extent = extentOf(start);
        return files.readData(extent.offsetOf(start), extent.contiguous(start, end - start));
    }

    private Extent extentOf(long wanted) throws IOException {
        for (int at = 0; ; at++) {
            if (at == extents.size()) {
                extents.add(at == 0 ? load(entry.first(), 0) : after(extents.get(at - 1)));
            }
            if (wanted < extents.get(at).end()) {
                return extents.get(at);
            }
        }
    }

    private Extent after(Extent extent) throws IOException {
        long offset = files.readLong(extent.linkOffset());
        if (offset <= extent.offset()) {
            throw new EOFException("a link never reached the disk");
        }
        return load(offset, extent.end());
    }

    private Extent load(long offset, long start) throws IOException {
        long capacity = files.readLong(offset);
        if (capacity <= 0) {
            throw new EOFException("an extent never reached the disk");
        }
        return new Extent(offset, start, capacity, start == entry.headEnd());
    }
}
