package dev.lockstep.process.launch;

import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** The process that a launcher started, and its output. One thread uses it at a time. */
public interface RootProcess {
    long pid();

    /** Waits at most this long for output, which it copies, or for the process to end. It may return sooner. */
    void pump(int millis, OutputStream log) throws IOException;

    /** Null until {@link #pump} has seen the end. */
    @Nullable
    Exit exit();

    /** Copies the output that is left once the writers are gone. One that could not be found does not hold it up. */
    void drain(OutputStream log) throws IOException;

    void close();
}
