package dev.lockstep.process;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Optional;

/** A started process and its descendants. */
public interface Child {
    /** The first process's id, or 0 if it could not start. */
    long pid();

    /**
     * Copies output to the log until every process is gone or the time is up. Stopping happens in here too, so one
     * thread must keep calling this until it has the exit.
     *
     * @throws IOException only if the log does; the call may be repeated
     */
    Optional<Exit> await(Duration timeout, OutputStream log) throws IOException;

    /** Asks for TERM now and KILL after the grace, from any thread. A later call can only shorten the grace. */
    void stop(Duration grace);
}
