package dev.lockstep.workspace;

import dev.lockstep.value.Bytes;
import dev.lockstep.value.Items;
import dev.lockstep.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The secrets of one attempt. They are read at every start, so that a rotated one takes effect at once. */
public final class Secrets {
    public static final Secrets NONE = new Secrets(Map.of());

    /** Shorter lines of a multi-line secret, such as a brace, are too common to be masked on their own. */
    private static final int SHORTEST_MASKED_LINE = 8;

    private final Map<String, Bytes> values;
    private final List<byte[]> masked = new ArrayList<>();

    Secrets(Map<String, Bytes> values) {
        this.values = values;
        for (Bytes value : values.values()) {
            if (!value.isEmpty()) {
                masked.add(value.array());
            }
            Items lines = Items.fromLines(value);
            IntStream.range(0, lines.size())
                    .mapToObj(lines::get)
                    .filter(line -> line.size() >= SHORTEST_MASKED_LINE && line.size() < value.size())
                    .forEach(line -> masked.add(line.array()));
        }
    }

    /** Reads each secret from the file of its name. */
    public static Secrets read(List<String> names, @Nullable Path folder) throws TaskFailureException {
        if (names.isEmpty()) {
            return NONE;
        }
        if (folder == null) {
            throw new TaskFailureException(
                    "needs the secret " + names.get(0) + ", but this worker has no --secrets-dir");
        }
        Map<String, Bytes> values = new HashMap<>();
        for (String name : names) {
            values.put(name, readOne(name, folder.resolve(name)));
        }
        return new Secrets(values);
    }

    private static Bytes readOne(String name, Path file) throws TaskFailureException {
        try (InputStream content = Files.newInputStream(file)) {
            byte[] bytes = content.readNBytes(Limits.VALUE_BYTES + "\r\n".length() + 1);
            int end = bytes.length;
            end -= end > 0 && bytes[end - 1] == '\n' ? 1 : 0;
            end -= end > 0 && bytes[end - 1] == '\r' ? 1 : 0;
            return VariableValues.checked(
                    "the secret " + name, Bytes.wrap(bytes).slice(0, end));
        } catch (NoSuchFileException e) {
            throw new TaskFailureException("needs the secret " + name + ", but this worker has no file " + file);
        } catch (IOException e) {
            throw new TaskFailureException("cannot read the secret " + name + " from " + file);
        }
    }

    public Map<String, Bytes> values() {
        return values;
    }

    /** Wraps a stream so that secrets are masked, even if one is split across writes. */
    public OutputStream masking(OutputStream target) {
        return masked.isEmpty() ? target : new MaskingStream(target, masked);
    }

    /** Copies a stream with secrets masked, closes the target, and returns whether any secret was found. */
    public boolean copyMasked(InputStream source, OutputStream target) throws IOException {
        OutputStream safe = masking(target);
        try (safe) {
            source.transferTo(safe);
        }
        return safe instanceof MaskingStream stream && stream.hasReplaced();
    }

    public byte[] mask(byte[] bytes) throws IOException {
        if (masked.isEmpty()) {
            return bytes;
        }
        ByteArrayOutputStream safe = new ByteArrayOutputStream(bytes.length);
        try (OutputStream stream = masking(safe)) {
            stream.write(bytes);
        }
        return safe.toByteArray();
    }
}
