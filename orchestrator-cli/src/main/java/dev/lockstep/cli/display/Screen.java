package dev.lockstep.cli.display;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.cli.Signals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.Optional;
import java.util.OptionalInt;

/** The terminal that standard error goes to. */
final class Screen {
    private static final int USUAL_ROWS = 24;

    private volatile int rows;

    private Screen(int rows) {
        this.rows = rows;
    }

    static Optional<Screen> behindStandardError() {
        // bin/lockstep says when it is none, which saves starting a process to ask.
        boolean plain = Boolean.getBoolean("lockstep.noTerminal") || "dumb".equals(System.getenv("TERM"));
        OptionalInt rows = plain ? OptionalInt.empty() : measureRows();
        if (rows.isEmpty()) {
            return Optional.empty();
        }
        Screen screen = new Screen(rows.getAsInt());
        Signals.onResize(() -> screen.rows = measureRows().orElse(USUAL_ROWS));
        return Optional.of(screen);
    }

    int rows() {
        return rows;
    }

    Style style() {
        return System.getenv().getOrDefault("NO_COLOR", "").isEmpty() ? Style.COLOURED : Style.PLAIN;
    }

    /** Java can tell neither a terminal's size nor whether standard error is one; stty tells both. */
    private static OptionalInt measureRows() {
        try {
            Process stty = new ProcessBuilder("/bin/sh", "-c", "stty size <&2 2>/dev/null")
                    .redirectError(Redirect.INHERIT)
                    .start();
            String size = new String(stty.getInputStream().readAllBytes(), UTF_8);
            if (size.isBlank()) {
                return OptionalInt.empty();
            }
            int rows = Integer.parseInt(size.substring(0, size.indexOf(' ')));
            return OptionalInt.of(rows == 0 ? USUAL_ROWS : rows);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
