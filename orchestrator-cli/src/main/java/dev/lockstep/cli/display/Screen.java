package dev.lockstep.cli.display;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.cli.common.Signals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.Optional;

/** The terminal that standard error goes to. */
final class Screen {
    private static final Size DEFAULT_SIZE = new Size(24, 80);

    private volatile Size size;

    private record Size(int rows, int columns) {}

    private Screen(Size size) {
        this.size = size;
    }

    static Optional<Screen> ofStandardError() {
        // bin/lockstep sets this property when standard error is not a terminal, which saves starting stty.
        boolean plain = Boolean.getBoolean("lockstep.noTerminal") || "dumb".equals(System.getenv("TERM"));
        Optional<Screen> found = plain ? Optional.empty() : querySize().map(Screen::new);
        found.ifPresent(
                screen -> Signals.onResize(() -> screen.size = querySize().orElse(DEFAULT_SIZE)));
        return found;
    }

    int rows() {
        return size.rows();
    }

    int columns() {
        return size.columns();
    }

    Style style() {
        return System.getenv().getOrDefault("NO_COLOR", "").isEmpty() ? Style.COLOURED : Style.PLAIN;
    }

    /** Runs stty, because Java can report neither a terminal's size nor whether standard error is a terminal. */
    private static Optional<Size> querySize() {
        try {
            Process stty = new ProcessBuilder("/bin/sh", "-c", "stty size <&2 2>/dev/null")
                    .redirectError(Redirect.INHERIT)
                    .start();
            String size = new String(stty.getInputStream().readAllBytes(), UTF_8).strip();
            if (size.isEmpty()) {
                return Optional.empty();
            }
            int space = size.indexOf(' ');
            int rows = Integer.parseInt(size.substring(0, space));
            return Optional.of(rows == 0 ? DEFAULT_SIZE : new Size(rows, Integer.parseInt(size.substring(space + 1))));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
