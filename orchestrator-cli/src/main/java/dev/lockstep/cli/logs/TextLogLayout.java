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
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes a single task's log byte for byte. With several tasks, each line gets a prefix such as {@code count[3] w1 |}. */
final class TextLogLayout implements LogLayout {
    private final Terminal terminal;
    private final Set<String> loopPhases = new HashSet<>();
    private final boolean prefixed;
    private @Nullable Origin current;
    private byte[] prefix = new byte[0];
    private boolean midLine;

    TextLogLayout(Terminal terminal, JobSpec job, LogQuery query) {
        this.terminal = terminal;
        job.loops()
                .forEach(loop -> job.phases()
                        .subList(loop.first(), loop.last() + 1)
                        .forEach(phase -> loopPhases.add(phase.name())));
        List<PhaseSpec> phases = job.phases().stream()
                .filter(phase -> query.phase() == null || phase.name().equals(query.phase()))
                .toList();
        prefixed = phases.size() != 1
                || (query.index() == null && phases.get(0).knownTasks().orElse(0) != 1)
                || (query.round() == null && loopPhases.contains(phases.get(0).name()));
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
        String name = origin.phase() + "[" + origin.index() + "]"
                + (loopPhases.contains(origin.phase()) ? " round " + origin.round() : "")
                + (origin.attempt() > 1 ? " attempt " + origin.attempt() : "")
                + " " + Text.printable(origin.worker());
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
