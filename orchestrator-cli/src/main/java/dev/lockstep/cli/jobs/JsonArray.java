package dev.lockstep.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.cli.Json;
import dev.lockstep.cli.Terminal;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;

/** Prints a JSON array as its elements come, one a line. */
final class JsonArray {
    private final Terminal terminal;
    private boolean empty = true;

    JsonArray(Terminal terminal) {
        this.terminal = terminal;
    }

    void add(Object element) {
        terminal.print((empty ? "[\n  " : ",\n  ") + Json.line(element));
        empty = false;
    }

    /** A stream that adds each line that is written to it as a string. */
    OutputStream ofLines() {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        return new OutputStream() {
            @Override
            public void write(byte[] bytes, int offset, int length) {
                for (int at = offset; at < offset + length; at++) {
                    write(bytes[at]);
                }
            }

            @Override
            public void write(int next) {
                if (next == '\n') {
                    add(line.toString(UTF_8));
                    line.reset();
                } else {
                    line.write(next);
                }
            }
        };
    }

    /** Not called after an error, so that half a list never parses as a whole one. */
    void end() {
        terminal.println(empty ? "[]" : "\n]");
    }
}
