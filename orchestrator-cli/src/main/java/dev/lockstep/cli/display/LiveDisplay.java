package dev.lockstep.cli.display;

import dev.lockstep.cli.common.Hints;
import dev.lockstep.cli.common.Terminal;
import dev.lockstep.client.JobStatus;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;

/** Redraws a job's picture in place. */
final class LiveDisplay implements Display {
    /** With wrapping off, a line is one row whatever its length, so the cursor finds its way back. */
    private static final String WRAP_OFF = "\033[?7l";

    private static final String WRAP_ON = "\033[?7h";
    private static final String CLEAR_LINE = "\033[2K";
    private static final String CLEAR_BELOW = "\033[J";

    private static final Pattern COLOUR = Pattern.compile("\033\\[\\d+m");

    private final Terminal terminal;
    private final Screen screen;
    private final Hints hints;
    private List<String> drawn = List.of();

    LiveDisplay(Terminal terminal, Screen screen, Hints hints) {
        this.hints = hints;
        this.terminal = terminal;
        this.screen = screen;
    }

    @Override
    public synchronized void show(JobStatus job, Instant now) {
        List<String> picture = new StatusReport(job, now, screen.style(), hints).picture(screen.rows() - 1);
        if (!picture.equals(drawn)) {
            draw(picture);
        }
    }

    @Override
    public synchronized void note(String line) {
        List<String> picture = drawn;
        draw(List.of());
        terminal.note(line);
        draw(picture);
    }

    @Override
    public synchronized void conclude(JobStatus job, Instant now) {
        draw(List.of());
        terminal.note(String.join("\n", new StatusReport(job, now, screen.style(), hints).whole(screen.rows() - 1)));
    }

    @Override
    public synchronized void close() {
        draw(List.of());
    }

    /** With wrapping off, whatever does not fit is written over the last column, so an ellipsis ends up there. */
    private String marked(String line) {
        String visible = COLOUR.matcher(line).replaceAll("");
        return visible.codePointCount(0, visible.length()) > screen.columns() ? line + "…" : line;
    }

    private void draw(List<String> picture) {
        StringBuilder frame = new StringBuilder("\r" + WRAP_OFF);
        if (!drawn.isEmpty()) {
            frame.append("\033[").append(drawn.size()).append('A');
        }
        picture.forEach(line -> frame.append(CLEAR_LINE).append(marked(line)).append('\n'));
        terminal.err().print(frame.append(CLEAR_BELOW).append(WRAP_ON));
        drawn = picture;
    }
}
