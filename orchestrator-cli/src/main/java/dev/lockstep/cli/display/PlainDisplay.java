package dev.lockstep.cli.display;

import dev.lockstep.cli.common.Hints;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.PhaseState;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Prints a job's progress as lines for a log file: each phase's start and end, and its counts every few seconds. */
final class PlainDisplay implements Display {
    private static final Duration COUNTS_INTERVAL = Duration.ofSeconds(5);

    /** Shorter waits, such as for a worker to enter a phase, are not printed. */
    private static final Duration MIN_REPORTED_WAIT = Duration.ofSeconds(1);

    private final Consumer<String> lines;
    private final Hints hints;
    private final Map<String, Printed> printed = new HashMap<>();
    private @Nullable String waitingFor;
    private Instant waitingSince = Instant.MAX;

    private record Printed(PhaseStatus phase, Instant at) {}

    PlainDisplay(Consumer<String> lines, Hints hints) {
        this.hints = hints;
        this.lines = lines;
    }

    @Override
    public synchronized void show(JobStatus job, Instant now) {
        job.phases().stream()
                .filter(phase -> phase.startedAt() != null && shouldPrint(phase, now))
                .sorted(Comparator.comparing(PhaseStatus::startedAt))
                .forEachOrdered(phase -> {
                    lines.accept(describe(phase, now));
                    printed.put(phase.name(), new Printed(phase, now));
                });
        if (!Objects.equals(job.waitingFor(), waitingFor)) {
            waitingFor = job.waitingFor();
            waitingSince = now;
        }
        if (waitingFor != null && !now.minus(MIN_REPORTED_WAIT).isBefore(waitingSince)) {
            lines.accept("waiting: " + Text.printable(hints.waitingFor(waitingFor)));
            waitingSince = Instant.MAX;
        }
    }

    @Override
    public void note(String line) {
        lines.accept(line);
    }

    @Override
    public synchronized void showResult(JobStatus job, Instant now) {
        show(job, now);
        List<String> problemLines = new StatusReport(job, now, Style.PLAIN, hints).problemLines();
        problemLines.forEach(lines);
        lines.accept(
                (problemLines.isEmpty() ? "" : "\n") + Text.printable(job.id()) + " " + StatusText.summary(job, now));
    }

    @Override
    public void close() {
        // There is nothing to erase.
    }

    private boolean shouldPrint(PhaseStatus phase, Instant now) {
        Printed last = printed.get(phase.name());
        if (last == null
                || last.phase().state() != phase.state()
                || last.phase().round() != phase.round()) {
            return true;
        }
        boolean progressed =
                last.phase().fraction() != phase.fraction() || last.phase().running() != phase.running();
        return progressed && !now.isBefore(last.at().plus(COUNTS_INTERVAL));
    }

    private static String describe(PhaseStatus phase, Instant now) {
        String counts = phase.totalKnown() ? StatusText.outOf(phase.succeeded(), phase.total()) + " done" : null;
        String state = phase.state() == PhaseState.RUNNING
                ? StatusText.percent(phase.fraction())
                : StatusText.of(phase.state()) + " in " + StatusText.elapsed(phase.startedAt(), phase.endedAt(), now);
        return StatusText.name(phase) + ": " + StatusText.join(", ", state, counts, StatusText.activity(phase));
    }
}
