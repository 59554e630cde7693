package dev.lockstep.logs;

import java.io.IOException;

/** Takes logs as they are gathered. Throwing ends the gathering. */
@FunctionalInterface
public interface LogSink {
    void accept(LogChunk chunk) throws IOException;

    /** While following: everything so far has been delivered. It is called a few times a second. */
    default void onCaughtUp() throws IOException {}

    /** While following: false ends it after one last look, as when the run that the job needs has gone. */
    default boolean expectsMore() {
        return true;
    }
}
