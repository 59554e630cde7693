package dev.lockstep.value;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;

/** Sorts any number of short byte strings in a few MiB of heap, by their unsigned bytes. Not safe for many threads. */
public final class ExternalSort implements AutoCloseable {
    private static final int RUN_BYTES = 4 * Limits.MIB;
    private static final int ARRAY_OVERHEAD_BYTES = 24;
    private static final Comparator<byte[]> ORDER = Arrays::compareUnsigned;

    private final SpillBuffer spilled;
    private final List<Run> runs = new ArrayList<>();
    private final List<byte[]> latest = new ArrayList<>();
    private int latestBytes;

    /** Values that lie in order in the buffer. */
    private record Run(long from, long to, int values) {}

    private record Head(Bytes value, Iterator<byte[]> rest) {}

    /** Takes over an empty buffer, which it uses only if the values are many. */
    public ExternalSort(SpillBuffer spilled) {
        this.spilled = spilled;
    }

    public void add(byte[] value) throws IOException {
        latest.add(value);
        latestBytes += value.length + ARRAY_OVERHEAD_BYTES;
        if (latestBytes >= RUN_BYTES) {
            spill();
        }
    }

    private void spill() throws IOException {
        latest.sort(ORDER);
        long from = spilled.size();
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(spilled));
        for (byte[] value : latest) {
            out.writeInt(value.length);
            out.write(value);
        }
        out.flush();
        runs.add(new Run(from, spilled.size(), latest.size()));
        latest.clear();
        latestBytes = 0;
    }

    /** The values that have been added, in order. It throws {@link UncheckedIOException} if the buffer cannot be read. */
    public Iterator<byte[]> sorted() {
        latest.sort(ORDER);
        Queue<Head> heads =
                new PriorityQueue<>(Comparator.comparing(head -> head.value().array(), ORDER));
        advance(latest.iterator(), heads);
        runs.forEach(run -> advance(read(run), heads));
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return !heads.isEmpty();
            }

            @Override
            public byte[] next() {
                Head lowest = heads.remove();
                advance(lowest.rest(), heads);
                return lowest.value().array();
            }
        };
    }

    private static void advance(Iterator<byte[]> values, Queue<Head> heads) {
        if (values.hasNext()) {
            heads.add(new Head(Bytes.wrap(values.next()), values));
        }
    }

    private Iterator<byte[]> read(Run run) {
        DataInputStream in = new DataInputStream(spilled.open(run.from(), run.to()));
        return Stream.generate(() -> readValue(in)).limit(run.values()).iterator();
    }

    private static byte[] readValue(DataInputStream in) {
        try {
            return in.readNBytes(in.readInt());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        spilled.discard();
    }
}
