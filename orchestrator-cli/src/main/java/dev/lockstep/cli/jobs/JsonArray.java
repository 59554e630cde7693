package dev.lockstep.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.client.internal.Json;
import dev.lockstep.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;

/** Prints a JSON array as its elements come, one a line. */
public final class JsonArray {
    private static final int HELD_BYTES = 8 * Limits.KIB;

    private final Terminal terminal;
    private final String indent;
    private boolean empty = true;

    /** The indent is that of the line on which the array starts. */
    public JsonArray(Terminal terminal, String indent) {
        this.terminal = terminal;
        this.indent = indent;
    }

    void add(Object element) {
        startElement(Json.line(element));
    }

    private void startElement(String start) {
        terminal.print((empty ? "[\n  " : ",\n  ") + indent + start);
        empty = false;
    }

    /**
     * A stream that adds each line that is written to it as a string, however long it is.
     *
     * @param returnsEndLines whether CR and CRLF end a line too, rather than being part of it
     */
    public OutputStream ofLines(boolean returnsEndLines) {
        return new Lines(returnsEndLines);
    }

    /** Not called after an error, so that half a list never parses as a whole one. */
    public void end() {
        terminal.println(empty ? "[]" : "\n" + indent + "]");
    }

    private final class Lines extends OutputStream {
        private final boolean returnsEndLines;
        private final ByteArrayOutputStream held = new ByteArrayOutputStream();
        private boolean inLine;
        private boolean afterReturn;

        Lines(boolean returnsEndLines) {
            this.returnsEndLines = returnsEndLines;
        }

        @Override
        public void write(int next) {
            boolean endedAlready = afterReturn && next == '\n';
            afterReturn = returnsEndLines && next == '\r';
            if (endedAlready) {
                return;
            }
            if (!inLine) {
                startElement("\"");
                inLine = true;
            }
            if (next == '\n' || afterReturn) {
                printHeld();
                terminal.print("\"");
                inLine = false;
                return;
            }
            boolean startsCharacter = (next & 0xc0) != 0x80;
            if (held.size() >= (startsCharacter ? HELD_BYTES : 2 * HELD_BYTES)) {
                printHeld();
            }
            held.write(next);
        }

        private void printHeld() {
            terminal.print(new String(JsonStringEncoder.getInstance().quoteAsString(held.toString(UTF_8))));
            held.reset();
        }
    }
}
