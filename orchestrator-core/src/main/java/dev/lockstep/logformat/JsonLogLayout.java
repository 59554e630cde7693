package dev.lockstep.logformat;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.client.internal.Json;
import dev.lockstep.logs.LogChunk.Origin;
import java.io.IOException;
import java.io.OutputStream;

/** Writes one JSON object for each line of a log. The stream should be buffered. */
public record JsonLogLayout(OutputStream out) implements LogLayout {
    record Line(String phase, int round, int index, int attempt, String worker, String text) {}

    @Override
    public boolean needsLines() {
        return true;
    }

    @Override
    public void print(Origin origin, byte[] bytes) throws IOException {
        String text = new String(bytes, 0, bytes.length - (bytes[bytes.length - 1] == '\n' ? 1 : 0), UTF_8);
        Line line = new Line(origin.phase(), origin.round(), origin.index(), origin.attempt(), origin.worker(), text);
        out.write((Json.line(line) + "\n").getBytes(UTF_8));
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }
}
