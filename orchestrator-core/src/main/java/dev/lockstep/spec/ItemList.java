package dev.lockstep.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.ByteStreams;
import com.google.common.io.FileBackedOutputStream;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.spec.syntax.SyntaxErrors;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The items of a phase, each ended by a NUL, as they are stored. */
record ItemList(int count, Bytes content) {
    static final ItemList EMPTY = new ItemList(0, Bytes.EMPTY);

    /** Bounds the reading of endless blank lines, which do not count towards the limit on stored bytes. */
    private static final int MOST_CHARACTERS = 2 * Limits.PHASE_DATA_BYTES;

    static ItemList of(List<String> items) {
        return items.isEmpty() ? EMPTY : new ItemList(items.size(), Bytes.of(String.join("\0", items) + "\0"));
    }

    /** One item per non-blank line. Items are buffered on disk, so a file past a limit is refused in a small heap. */
    static ItemList read(Path file) throws IOException {
        FileBackedOutputStream buffered = new FileBackedOutputStream(4 * Limits.MIB);
        try (Reader text = new UnicodeReader(Files.newInputStream(file))) {
            Lines lines = new Lines(new BufferedOutputStream(buffered));
            lines.copy(text);
            // Reading into an array of the known size needs half the heap that joining pieces does.
            byte[] content = new byte[lines.bytes];
            try (InputStream stored = buffered.asByteSource().openStream()) {
                ByteStreams.readFully(stored, content);
            }
            return new ItemList(lines.items, Bytes.wrap(content));
        } catch (CharacterCodingException e) {
            throw new RefusedException("it is not UTF-8 text; save it as UTF-8", e);
        } finally {
            buffered.reset();
        }
    }

    /** {@code glob} is the pattern of {@code each_file}, if that found the items. */
    FanOut fanOut(@Nullable String glob) {
        return new FanOut.Listed(
                count, Hashing.sha256().hashBytes(content.array()).toString(), glob);
    }

    /** Splits text into items, and stops as soon as a limit is exceeded. */
    private static final class Lines {
        private final OutputStream out;
        private final StringBuilder line = new StringBuilder();
        private int number = 1;
        private int items;
        private int bytes;

        Lines(OutputStream out) {
            this.out = out;
        }

        void copy(Reader text) throws IOException {
            char[] buffer = new char[64 * Limits.KIB];
            long characters = 0;
            for (int read = text.read(buffer); read >= 0; read = text.read(buffer)) {
                for (int at = 0; at < read; at++) {
                    accept(buffer[at]);
                }
                characters += read;
                if (characters > MOST_CHARACTERS) {
                    throw tooLarge();
                }
            }
            endLine();
            out.flush();
        }

        private void accept(char character) throws IOException {
            if (character == '\n' || character == '\r') {
                endLine();
                number += character == '\n' ? 1 : 0;
            } else if (character == '\0') {
                throw new RefusedException("line " + number + ": " + SyntaxErrors.forbidden(character));
            } else if (line.append(character).length() > Limits.VALUE_BYTES) {
                throw tooLong();
            }
        }

        private void endLine() throws IOException {
            if (!isBlank()) {
                byte[] item = line.toString().getBytes(UTF_8);
                bytes += item.length + 1;
                if (item.length > Limits.VALUE_BYTES) {
                    throw tooLong();
                }
                if (bytes > Limits.PHASE_DATA_BYTES) {
                    throw tooLarge();
                }
                if (++items > Limits.TASKS) {
                    throw new RefusedException("it is over the limit of " + Text.count(Limits.TASKS, "item"));
                }
                out.write(item);
                out.write(0);
            }
            line.setLength(0);
        }

        private boolean isBlank() {
            for (int at = 0; at < line.length(); at++) {
                if (line.charAt(at) != ' ' && line.charAt(at) != '\t') {
                    return false;
                }
            }
            return true;
        }

        private RefusedException tooLong() {
            return new RefusedException("line " + number + " is over the limit of " + Text.size(Limits.VALUE_BYTES));
        }

        private static RefusedException tooLarge() {
            return new RefusedException("it is over the limit of " + Text.size(Limits.PHASE_DATA_BYTES));
        }
    }
}
