package dev.lockstep.value;

import java.io.IOException;
import java.io.OutputStream;

/** Bytes whose number is known before they are produced, which may take I/O. */
public record SizedContent(int size, Writer writer) {
    public static final SizedContent EMPTY = of(Bytes.EMPTY);

    /** Produces the bytes. */
    public interface Writer {
        void writeTo(OutputStream out) throws IOException;
    }

    public static SizedContent of(Bytes content) {
        return new SizedContent(content.size(), out -> out.write(content.array()));
    }
}
