package dev.lockstep.job;

import java.util.Objects;
import java.util.stream.IntStream;

/** The items of a phase, as bytes, kept compactly: there may be ten million. */
public final class Items {
    public static final Items NONE = new Items(Bytes.EMPTY, '\0');

    /** One offset is kept per this many items; the rest are found by scanning. */
    private static final int STRIDE = 32;

    private final Bytes content;
    private final byte separator;
    private final int[] offsets;
    private final int size;

    private Items(Bytes content, char separator) {
        this.content = content;
        this.separator = (byte) separator;
        IntStream.Builder found = IntStream.builder();
        int count = 0;
        for (int at = skipBlank(0); at < content.size(); at = skipBlank(endOf(at) + 1)) {
            if (count++ % STRIDE == 0) {
                found.add(at);
            }
        }
        this.offsets = found.build().toArray();
        this.size = count;
    }

    /** Items that each end with a NUL, the one byte that no variable can hold. This is how they are stored. */
    public static Items fromTerminated(Bytes content) {
        return new Items(content, '\0');
    }

    /** One item per non-blank line, without its line ending. */
    public static Items fromLines(Bytes content) {
        return new Items(content, '\n');
    }

    public int size() {
        return size;
    }

    public Bytes get(int index) {
        int start = offsets[Objects.checkIndex(index, size) / STRIDE];
        for (int skipped = 0; skipped < index % STRIDE; skipped++) {
            start = skipBlank(endOf(start) + 1);
        }
        int end = endOf(start);
        return content.slice(start, separator == '\n' && content.array()[end - 1] == '\r' ? end - 1 : end);
    }

    private int endOf(int start) {
        byte[] bytes = content.array();
        int at = start;
        while (at < bytes.length && bytes[at] != separator) {
            at++;
        }
        return at;
    }

    /** The start of the first item at or after {@code from}, which is the start of a line. */
    private int skipBlank(int from) {
        if (separator != '\n') {
            return from;
        }
        byte[] bytes = content.array();
        int start = from;
        for (int at = from; at < bytes.length; at++) {
            if (bytes[at] == '\n') {
                start = at + 1;
            } else if (bytes[at] != ' ' && bytes[at] != '\t' && bytes[at] != '\r') {
                return start;
            }
        }
        return bytes.length;
    }
}
