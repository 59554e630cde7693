package dev.lockstep.logformat;

import dev.lockstep.logs.LogChunk;
import dev.lockstep.logs.LogChunk.Origin;
import dev.lockstep.logs.LogSink;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Cuts chunks into lines, so that tasks that print at the same time do not mix within one. */
public final class LogPrinter implements LogSink {
    /** A longer line is printed in pieces, to bound memory. */
    private static final int MAX_LINE_BYTES = 64 * Limits.KIB;

    private static final long FRAME_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final LogLayout layout;
    private final boolean following;
    private final BooleanSupplier jobCanProgress;
    private final Map<Origin, ByteArrayOutputStream> unfinished = new LinkedHashMap<>();

    /** For the unfinished lines that a task redraws with a carriage return: what was last shown, and when. */
    private final Map<Origin, Frame> redrawn = new HashMap<>();

    private record Frame(Bytes text, long atNanos) {}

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
            byte[] bytes = line.toByteArray();
            Frame shown = redrawn.remove(origin);
            if (shown == null) {
                layout.print(origin, bytes);
            } else if (!shown.text().equals(lastFrame(bytes))) {
                layout.print(origin, asLine(lastFrame(bytes)));
            }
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
        if (following) {
            for (Map.Entry<Origin, ByteArrayOutputStream> line : unfinished.entrySet()) {
                showIfRedrawn(line.getKey(), line.getValue());
            }
        }
        layout.flush();
    }

    /** A progress bar has no newline until it ends, so its latest state is printed as a line, at most once a second. */
    private void showIfRedrawn(Origin origin, ByteArrayOutputStream line) throws IOException {
        byte[] bytes = line.toByteArray();
        Frame shown = redrawn.get(origin);
        int first = com.google.common.primitives.Bytes.indexOf(bytes, (byte) '\r');
        // One carriage return at the end may be the first half of a Windows line ending.
        if (first < 0
                || (shown == null ? first == bytes.length - 1 : System.nanoTime() - shown.atNanos() < FRAME_NANOS)) {
            return;
        }
        Bytes frame = lastFrame(bytes);
        if (!frame.isEmpty() && (shown == null || !shown.text().equals(frame))) {
            layout.print(origin, asLine(frame));
            redrawn.put(origin, new Frame(frame, System.nanoTime()));
            line.reset();
            line.write(frame.array());
            line.write(bytes[bytes.length - 1] == '\r' ? new byte[] {'\r'} : new byte[0]);
        }
    }

    private static Bytes lastFrame(byte[] line) {
        int end = line.length;
        while (end > 0 && (line[end - 1] == '\r' || line[end - 1] == '\n')) {
            end--;
        }
        int start = end;
        while (start > 0 && line[start - 1] != '\r') {
            start--;
        }
        return Bytes.wrap(line).slice(start, end);
    }

    private static byte[] asLine(Bytes frame) {
        byte[] line = Arrays.copyOf(frame.array(), frame.size() + 1);
        line[frame.size()] = '\n';
        return line;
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
