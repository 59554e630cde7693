package dev.lockstep.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An immutable sequence of bytes, for values that need not be valid text: items, outputs and shipped files. */
public final class Bytes {
    public static final Bytes EMPTY = new Bytes(new byte[0]);

    private final byte[] content;

    private Bytes(byte[] content) {
        this.content = content;
    }

    /** Wraps the array without copying it, so the caller must not change it afterwards. */
    public static Bytes wrap(byte[] content) {
        return new Bytes(content);
    }

    public static Bytes of(String text) {
        return new Bytes(text.getBytes(UTF_8));
    }

    /** The backing array, which the caller must not change. */
    public byte[] array() {
        return content;
    }

    public int size() {
        return content.length;
    }

    public boolean isEmpty() {
        return content.length == 0;
    }

    public Bytes slice(int from, int to) {
        return new Bytes(Arrays.copyOfRange(content, from, to));
    }

    public String text() {
        return new String(content, UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Bytes bytes && Arrays.equals(content, bytes.content);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(content);
    }

    @Override
    public String toString() {
        return text();
    }
}
