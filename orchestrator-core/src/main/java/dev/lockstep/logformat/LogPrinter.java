package dev.lockstep.logformat;

import dev.lockstep.logs.LogChunk;
import dev.lockstep.logs.LogChunk.Origin;
import dev.lockstep.logs.LogSink;
import dev.lockstep.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Cuts chunks into lines, so that tasks that print at the same time do not mix within one. */
public final class LogPrinter implements LogSink {
    /** A longer line is printed in pieces, to bound memory. */
    private static final int MAX_LINE_BYTES = 64 * Limits.KIB;

    private final LogLayout layout;
    private final boolean following;
    private final BooleanSupplier jobCanProgress;
    private final Map<Origin, ByteArrayOutputStream> unfinished = new LinkedHashMap<>();

    public LogPrinter(LogLayout layout, boolean following, BooleanSupplier jobCanProgress) {
        this.layout = layout;
        this.following = following;
        this.jobCanProgress = jobCanProgress;
    }

    @Override
    public void accept(LogChunk chunk) throws IOException {
        Origin origin = chunk.origin();
        byte[] bytes = chunk.bytes().array();
        if (!layout.needsLines()) {
            layout.print(origin, bytes);
            return;
        }
        if (!following && !unfinished.containsKey(origin)) {
            printUnfinished();
        }
        ByteArrayOutputStream line = unfinished.computeIfAbsent(origin, any -> new ByteArrayOutputStream());
        int start = 0;
        for (int at = 0; at < bytes.length; at++) {
            int held = line.size() + at - start;
            boolean startsCharacter = (bytes[at] & 0xc0) != 0x80;
            if (bytes[at] == '\n' || (held >= MAX_LINE_BYTES && startsCharacter) || held >= 2 * MAX_LINE_BYTES) {
                int end = bytes[at] == '\n' ? at + 1 : at;
                line.write(bytes, start, end - start);
                print(origin, line);
                start = end;
            }
        }
        line.write(bytes, start, bytes.length - start);
        if (chunk.last()) {
            print(origin, line);
            unfinished.remove(origin);
        }
    }

    private void print(Origin origin, ByteArrayOutputStream line) throws IOException {
        if (line.size() > 0) {
            layout.print(origin, line.toByteArray());
            line.reset();
        }
    }

    private void printUnfinished() throws IOException {
        for (Map.Entry<Origin, ByteArrayOutputStream> line : unfinished.entrySet()) {
            print(line.getKey(), line.getValue());
        }
        unfinished.clear();
    }

    @Override
    public void onCaughtUp() throws IOException {
        layout.flush();
    }

    @Override
    public boolean expectsMore() {
        return jobCanProgress.getAsBoolean();
    }

    public void finish() throws IOException {
        printUnfinished();
        layout.finish();
        layout.flush();
    }
}
