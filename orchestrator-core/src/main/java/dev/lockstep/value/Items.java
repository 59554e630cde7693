package dev.lockstep.value;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * The items of a phase, as bytes. There may be ten million, so they are kept in a {@link SpillBuffer}, and the heap has
 * only an index of its blocks and the block that was read last.
 */
public final class Items {

    public static final Items NONE = fromTerminated(Bytes.EMPTY);

    /** A block ends with the first item that takes it to this size. */
    private static final int BLOCK_BYTES = 4 * Limits.KIB;

    private final SpillBuffer content;
    private final byte terminator;

    /**
     * The index of each block's first item, followed by the number of items. {@code offsets} has the matching byte
     * offsets.
     */
    private final int[] firstItems;

    private final int[] offsets;

    private Bytes block = Bytes.EMPTY;
    private int blockNumber = -1;

    /** Where the last lookup ended. Tasks start in order, so the next lookup usually continues from here. */
    private int cursorItem;

    private int cursorOffset;

    /** Indexes items that each end with {@code terminator}, and takes ownership of their buffer. */
    public Items(SpillBuffer content, char terminator) throws IOException {
        this.content = content;
        this.terminator = (byte) terminator;
        IntStream.Builder items = IntStream.builder().add(0);
        IntStream.Builder starts = IntStream.builder().add(0);
        int size = Math.toIntExact(content.size());
        int count = 0;
        int blockStart = 0;
        for (int from = 0; from < size; from += 16 * BLOCK_BYTES) {
            byte[] chunk = content.read(from, 16 * BLOCK_BYTES).array();
            for (int at = 0; at < chunk.length; at++) {
                int end = from + at + 1;
                if (chunk[at] == terminator) {
                    count++;
                    if (end - blockStart >= BLOCK_BYTES || end == size) {
                        items.add(count);
                        starts.add(end);
                        blockStart = end;
                    }
                }
            }
        }
        this.firstItems = items.build().toArray();
        this.offsets = starts.build().toArray();
    }

    /** Items that each end with a NUL, the one byte that no variable can hold. This is how listed ones are stored. */
    public static Items fromTerminated(Bytes content) {
        try {
            return new Items(SpillBuffer.of(content), '\0');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One item per non-blank line, without its LF or CRLF. */
    public static Items fromLines(Bytes content) {
        SpillBuffer lines = SpillBuffer.temporary();
        try {
            ItemSplitter.split(new ByteArrayInputStream(content.array()), false, linesTo(lines));
            return new Items(lines, '\n');
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Ends each item with a newline, the one byte that no line of an output can hold. */
    public static ItemSplitter.Sink linesTo(OutputStream out) {
        return (item, length) -> {
            out.write(item, 0, length);
            out.write('\n');
        };
    }

    public int size() {
        return firstItems[firstItems.length - 1];
    }

    public synchronized Bytes get(int index) {
        int found = Arrays.binarySearch(firstItems, Objects.checkIndex(index, size()));
        int number = found >= 0 ? found : -found - 2;
        if (number != blockNumber || index < cursorItem) {
            load(number);
        }
        for (; cursorItem < index; cursorItem++) {
            cursorOffset = endOf(cursorOffset) + 1;
        }
        return block.slice(cursorOffset, endOf(cursorOffset));
    }

    private void load(int number) {
        try {
            block = number == blockNumber
                    ? block
                    : content.read(offsets[number], offsets[number + 1] - offsets[number]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        blockNumber = number;
        cursorItem = firstItems[number];
        cursorOffset = 0;
    }

    private int endOf(int start) {
        int at = start;
        while (block.array()[at] != terminator) {
            at++;
        }
        return at;
    }

    /** Closes the buffer's file, if it has one. Without this call, it is closed when it is garbage-collected. */
    public void discard() {
        content.discard();
    }
}
