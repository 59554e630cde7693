package dev.lockstep.cli.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.cli.common.Terminal;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.logformat.LogLayout;
import dev.lockstep.logs.LogChunk.Origin;
import dev.lockstep.logs.LogQuery;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Writes a single task's log byte for byte. With several tasks, each line gets a prefix such as {@code count[3] w1 |}. */
final class TextLogLayout implements LogLayout {
    private final Terminal terminal;
    private final Function<Origin, String> names;
    private final boolean prefixed;
    private @Nullable Origin current;
    private byte[] prefix = new byte[0];
    private boolean midLine;

    private TextLogLayout(Terminal terminal, Function<Origin, String> names, boolean prefixed) {
        this.terminal = terminal;
        this.names = names;
        this.prefixed = prefixed;
    }

    static TextLogLayout byWorker(Terminal terminal) {
        return new TextLogLayout(terminal, origin -> Text.printable(origin.worker()), true);
    }

    static TextLogLayout of(Terminal terminal, JobSpec job, LogQuery query) {
        LogPrefixes prefixes = new LogPrefixes(job);
        List<PhaseSpec> phases = job.phases().stream()
                .filter(phase -> query.phase() == null || phase.name().equals(query.phase()))
                .toList();
        boolean prefixed = phases.size() != 1
                || (query.index() == null && phases.get(0).knownTasks().orElse(0) != 1)
                || (query.round() == null && prefixes.hasRounds(phases.get(0).name()));
        return new TextLogLayout(terminal, prefixes::nameOf, prefixed);
    }

    @Override
    public boolean needsLines() {
        return prefixed;
    }

    @Override
    public void print(Origin origin, byte[] bytes) throws IOException {
        if (bytes.length == 0) {
            return;
        }
        if (!origin.equals(current)) {
            switchTo(origin);
        }
        if (prefixed && !midLine) {
            terminal.out().write(prefix);
        }
        terminal.out().write(bytes);
        midLine = bytes[bytes.length - 1] != '\n';
    }

    private void switchTo(Origin origin) throws IOException {
        endLine();
        String name = names.apply(origin);
        prefix = (name + " | ").getBytes(UTF_8);
        if (!prefixed && current != null) {
            terminal.flush();
            terminal.note("--- " + name + " ---");
        }
        current = origin;
    }

    private void endLine() throws IOException {
        if (midLine) {
            terminal.out().write('\n');
            midLine = false;
        }
    }

    @Override
    public void finish() throws IOException {
        if (prefixed) {
            endLine();
        }
    }

    @Override
    public void flush() {
        terminal.flush();
    }
}
