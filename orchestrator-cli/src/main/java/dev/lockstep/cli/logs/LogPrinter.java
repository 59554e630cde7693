package dev.lockstep.cli.logs;

import dev.lockstep.cli.common.Terminal;
import dev.lockstep.logs.LogChunk;
import dev.lockstep.logs.LogChunk.Origin;
import dev.lockstep.logs.LogSink;
import dev.lockstep.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Cuts chunks into lines, so that tasks that print at the same time do not mix within one. */
public final class LogPrinter implements LogSink {
    /** A longer line goes out in pieces. */
    private static final int HELD_BYTES = 64 * Limits.KIB;

    private final LogLayout layout;
    private final Terminal terminal;
    private final boolean following;
    private final BooleanSupplier jobCanMove;
    private final Map<Origin, ByteArrayOutputStream> unfinished = new LinkedHashMap<>();

    LogPrinter(LogLayout layout, Terminal terminal, boolean following, BooleanSupplier jobCanMove) {
        this.layout = layout;
        this.terminal = terminal;
        this.following = following;
        this.jobCanMove = jobCanMove;
    }

    /** Writes what {@code lockstep logs -o json} prints. */
    public static LogPrinter asJson(OutputStream out, boolean following, BooleanSupplier jobCanMove) {
        Terminal terminal = new Terminal(out, OutputStream.nullOutputStream());
        return new LogPrinter(new LogLayout.AsJson(terminal), terminal, following, jobCanMove);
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
            if (bytes[at] == '\n' || (held >= HELD_BYTES && startsCharacter) || held >= 2 * HELD_BYTES) {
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
    public void onCaughtUp() {
        terminal.flush();
    }

    @Override
    public boolean expectsMore() {
        return jobCanMove.getAsBoolean();
    }

    public void finish() throws IOException {
        printUnfinished();
        layout.finish();
        terminal.flush();
    }
}
