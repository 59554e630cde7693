package dev.lockstep.logformat;

import dev.lockstep.logs.LogChunk.Origin;
import java.io.Flushable;
import java.io.IOException;

/** The format in which a {@link LogPrinter} writes logs. */
public interface LogLayout extends Flushable {
    /** Whether {@link #print} must be given at most one line at a time. */
    boolean needsLines();

    void print(Origin origin, byte[] bytes) throws IOException;

    /** Completes the last line, if the format needs that. */
    default void finish() throws IOException {}
}
