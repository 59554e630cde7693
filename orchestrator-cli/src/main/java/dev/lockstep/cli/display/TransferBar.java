package dev.lockstep.cli.display;

import com.google.common.base.Stopwatch;
import com.google.common.base.Suppliers;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.files.FilesUnavailableException;
import dev.lockstep.files.Transfer;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Shows a transfer on standard error, with its rate and the time left: as a bar on a terminal, and otherwise as a line
 * every few seconds. One that is over at once shows nothing.
 */
public final class TransferBar implements Transfer.Observer, AutoCloseable {
    private static final int BAR_WIDTH = 20;
    private static final Duration FIRST_DRAWN = Duration.ofMillis(300);
    private static final Duration FIRST_LINE = Duration.ofSeconds(2);
    private static final Duration REDRAW_INTERVAL = Duration.ofMillis(100);
    private static final Duration LINE_INTERVAL = Duration.ofSeconds(5);

    /** Long enough for an agent to restart. */
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final Terminal terminal;

    private final Supplier<Optional<Screen>> screen = Suppliers.memoize(Screen::ofStandardError);
    private final Stopwatch elapsed = Stopwatch.createUnstarted();
    private final Stopwatch waited = Stopwatch.createUnstarted();
    private String verb = "";
    private Duration due = FIRST_DRAWN;
    private boolean drawn;
    private long done;

    public TransferBar(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Transfer begin(String activity) {
        verb = activity;
        done = 0;
        elapsed.reset();
        due = FIRST_DRAWN;
        return new Transfer(this);
    }

    @Override
    public void onProgress(long doneBytes, long totalBytes) {
        if (doneBytes > done) {
            waited.reset();
        }
        done = doneBytes;
        if (totalBytes == 0) {
            return;
        }
        Duration now = (elapsed.isRunning() ? elapsed : elapsed.start()).elapsed();
        if (now.compareTo(due) < 0) {
            return;
        }
        drawn = screen.get().isPresent();
        if (drawn) {
            int columns = Math.max(2, screen.get().get().columns() - 1);
            terminal.err()
                    .print("\r" + LiveDisplay.CLEAR_LINE
                            + line(
                                    verb,
                                    (double) doneBytes / totalBytes,
                                    describe(doneBytes, totalBytes, now),
                                    columns));
        } else if (now.compareTo(FIRST_LINE) < 0) {
            return;
        } else {
            terminal.note(verb + " " + describe(doneBytes, totalBytes, now));
        }
        due = now.plus(drawn ? REDRAW_INTERVAL : LINE_INTERVAL);
    }

    /** The bar shrinks before any of the words is cut. */
    static String line(String verb, double fraction, String words, int columns) {
        int width = Math.max(0, Math.min(BAR_WIDTH, columns - verb.length() - words.length() - 2));
        int filled = (int) (width * fraction);
        return Text.abbreviate(
                StatusText.join(" ", verb, "█".repeat(filled) + "░".repeat(width - filled), words), columns);
    }

    /** "25% 512 MiB of 2 GiB, 128 MiB/s, 12s left". */
    static String describe(long done, long total, Duration elapsed) {
        double rate = done * 1e9 / elapsed.toNanos();
        return StatusText.join(
                ", ",
                StatusText.percent((double) done / total) + " " + Text.size(done) + " of " + Text.size(total),
                done == 0 ? null : Text.size((long) rate) + "/s",
                done == 0
                        ? null
                        : Text.duration(Duration.ofSeconds((long) Math.ceil((total - done) / rate))) + " left");
    }

    @Override
    public void onUnavailable(FilesUnavailableException failure) {
        if (!failure.isTemporary() || waited.elapsed().compareTo(PATIENCE) >= 0) {
            throw failure;
        }
        if (!waited.isRunning()) {
            waited.start();
            note(failure.getMessage() + "; trying for " + Text.duration(PATIENCE));
        }
        Uninterruptibles.sleepUninterruptibly(PAUSE);
    }

    /** Prints a line about the files, which later redraws do not erase. */
    public void note(String line) {
        close();
        terminal.note("lockstep: " + Text.printable(line));
    }

    /** Erases the bar. */
    @Override
    public void close() {
        if (drawn) {
            terminal.err().print("\r" + LiveDisplay.CLEAR_LINE);
            drawn = false;
        }
    }
}
