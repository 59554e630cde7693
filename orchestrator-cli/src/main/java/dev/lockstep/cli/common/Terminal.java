package dev.lockstep.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.value.Limits;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;

/** Standard output for results and standard error for everything else, both in UTF-8 whatever the locale. */
public final class Terminal {
    private final OutputStream out;
    private final PrintStream err;

    /** Standard output was closed by its reader, such as {@code head}. The command then exits silently. */
    public static final class ClosedException extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    public Terminal(OutputStream out, OutputStream err) {
        this.out = new BufferedOutputStream(out, 64 * Limits.KIB);
        this.err = new PrintStream(err, true, UTF_8);
    }

    public static Terminal standard() {
        return new Terminal(new StandardOutput(), new FileOutputStream(FileDescriptor.err));
    }

    /** Writes a line of the result at once. */
    public void println(String line) {
        print(line + "\n");
        flush();
    }

    /** Adds to the result, which is written when the buffer fills, at {@link #flush}, or when the command succeeds. */
    public void print(String text) {
        try {
            out.write(text.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void flush() {
        try {
            out.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Standard output, buffered as for {@link #print}, for results that are bytes. Do not close it. */
    public OutputStream out() {
        return out;
    }

    /** Writes a line of progress, or a warning, to standard error. */
    public void note(String line) {
        err.print(line + "\n");
    }

    public PrintStream err() {
        return err;
    }

    private static final class StandardOutput extends FileOutputStream {
        StandardOutput() {
            super(FileDescriptor.out);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            try {
                super.write(bytes, offset, length);
            } catch (IOException e) {
                // The JVM ignores SIGPIPE and exposes no errno. The launcher sets the locale, so this text is stable.
                if ("Broken pipe".equals(e.getMessage())) {
                    throw new ClosedException();
                }
                throw new IOException("cannot write to standard output: " + e.getMessage(), e);
            }
        }
    }
}
