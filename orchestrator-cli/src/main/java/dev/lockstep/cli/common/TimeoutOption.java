package dev.lockstep.cli.common;

import static java.util.Objects.requireNonNull;

import dev.lockstep.coordination.Deadline;
import dev.lockstep.value.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --timeout} of a command that waits. */
public final class TimeoutOption {
    @Option(names = "--timeout", paramLabel = "D", description = "Give up waiting after this long, with exit code 124.")
    private @Nullable Duration timeout;

    public boolean isSet() {
        return timeout != null;
    }

    /** The deadline, counted from now. */
    public Deadline deadline() {
        return timeout == null ? Deadline.never() : Deadline.after(timeout);
    }

    /** Prints that the wait timed out in this state, and returns the exit code. */
    public int expired(Terminal terminal, String state) {
        terminal.note(
                "lockstep: timed out after " + Text.duration(requireNonNull(timeout)) + ": " + Text.printable(state));
        return ExitCode.TIMED_OUT;
    }
}
