package dev.lockstep.logs;

import java.io.IOException;

/** Receives logs as they are fetched. An exception from it ends the fetch. */
@FunctionalInterface
public interface LogSink {
    void accept(LogChunk chunk) throws IOException;

    /** Called a few times a second while following, whenever everything printed so far has been delivered. */
    default void onCaughtUp() throws IOException {}

    /**
     * Returning false makes {@link Logs#follow} fetch once more and return, for example when the local run has ended.
     */
    default boolean expectsMore() {
        return true;
    }
}
