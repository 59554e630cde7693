package dev.lockstep.process;

import dev.lockstep.process.launch.Exit;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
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

    /** Kills every process and waits until they are gone, dropping their output. For a caller that cannot go on. */
    default void kill() {
        stop(Duration.ZERO);
        try {
            await(ChronoUnit.FOREVER.getDuration(), OutputStream.nullOutputStream());
        } catch (IOException e) {
            throw new AssertionError("only a log can fail", e);
        }
    }

    /** Stops what the first process has left running, without further wait. Does nothing and returns false until it ends. */
    boolean endLinger();

    /** What the first process left running that did not end by itself and was stopped, as programs with their pids. */
    List<String> stoppedLeftovers();
}
