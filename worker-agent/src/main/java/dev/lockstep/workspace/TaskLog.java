package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.job.protocol.Outcome;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an attempt prints, on its way to the job's log, with its end kept at hand for a failure's record. A write that
 * fails is remembered and not thrown, because the task must never be left with a full pipe.
 */
public final class TaskLog extends OutputStream {
    private static final int LAST_LINES = 20;
    private static final int KEPT_BYTES = Outcome.Failure.LAST_LINES_CHARACTERS;

    private final OutputStream stored;
    private byte[] end = new byte[0];
    private @Nullable IOException failure;
    private @Nullable String lastNote;

    public TaskLog(OutputStream stored) {
        this.stored = stored;
    }

    @Override
    public void write(int value) {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int from, int length) {
        int fresh = Math.min(length, KEPT_BYTES);
        int old = Math.min(end.length, KEPT_BYTES - fresh);
        end = Arrays.copyOfRange(end, end.length - old, end.length + fresh);
        System.arraycopy(bytes, from + length - fresh, end, old, fresh);
        try {
            if (failure == null) {
                stored.write(bytes, from, length);
            }
        } catch (IOException e) {
            failure = e;
        }
    }

    /** Adds a line of Lockstep's own. */
    public void note(String text) {
        boolean atLineStart = end.length == 0 || end[end.length - 1] == '\n';
        byte[] line = ((atLineStart ? "" : "\n") + "lockstep: " + text + "\n").getBytes(UTF_8);
        write(line, 0, line.length);
    }

    /** Adds a note when the log is closed, so that it follows whatever a stream above this one still holds. */
    public void noteAtEnd(String text) {
        lastNote = text;
    }

    @Override
    public void close() {
        if (lastNote != null) {
            note(lastNote);
            lastNote = null;
        }
        try {
            stored.close();
        } catch (IOException e) {
            failure = e;
        }
    }

    /** Why part of the log is missing, if it is. */
    public @Nullable IOException failure() {
        return failure;
    }

    public @Nullable String lastLines() {
        List<String> lines = new String(end, UTF_8).stripTrailing().lines().toList();
        boolean firstIsCut = end.length == KEPT_BYTES && lines.size() > 1;
        int first = Math.max(firstIsCut ? 1 : 0, lines.size() - LAST_LINES);
        return lines.isEmpty() ? null : String.join("\n", lines.subList(first, lines.size()));
    }
}
