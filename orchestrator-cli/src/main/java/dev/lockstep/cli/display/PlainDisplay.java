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

/** Tells a job's progress in lines fit for a log file: each phase's start and end, and its counts now and then. */
final class PlainDisplay implements Display {
    private static final Duration BETWEEN_COUNTS = Duration.ofSeconds(5);

    /** Shorter waits, as for a worker to enter a phase, are not worth a line. */
    private static final Duration NOTABLE_WAIT = Duration.ofSeconds(1);

    private final Consumer<String> lines;
    private final Hints hints;
    private final Map<String, Told> told = new HashMap<>();
    private @Nullable String waitingFor;
    private Instant waitingSince = Instant.MAX;

    private record Told(PhaseStatus phase, Instant at) {}

    PlainDisplay(Consumer<String> lines, Hints hints) {
        this.hints = hints;
        this.lines = lines;
    }

    @Override
    public synchronized void show(JobStatus job, Instant now) {
        job.phases().stream()
                .filter(phase -> phase.startedAt() != null && isNews(phase, now))
                .sorted(Comparator.comparing(PhaseStatus::startedAt))
                .forEachOrdered(phase -> {
                    lines.accept(describe(phase, now));
                    told.put(phase.name(), new Told(phase, now));
                });
        if (!Objects.equals(job.waitingFor(), waitingFor)) {
            waitingFor = job.waitingFor();
            waitingSince = now;
        }
        if (waitingFor != null && !now.minus(NOTABLE_WAIT).isBefore(waitingSince)) {
            lines.accept("waiting: " + Text.printable(hints.waitingFor(waitingFor)));
            waitingSince = Instant.MAX;
        }
    }

    @Override
    public void note(String line) {
        lines.accept(line);
    }

    @Override
    public synchronized void conclude(JobStatus job, Instant now) {
        show(job, now);
        List<String> findings = new StatusReport(job, now, Style.PLAIN, hints).findings();
        findings.forEach(lines);
        lines.accept((findings.isEmpty() ? "" : "\n") + Text.printable(job.id()) + " " + Words.verdict(job, now));
    }

    @Override
    public void close() {
        // Every line was meant to stay.
    }

    private boolean isNews(PhaseStatus phase, Instant now) {
        Told last = told.get(phase.name());
        if (last == null
                || last.phase().state() != phase.state()
                || last.phase().round() != phase.round()) {
            return true;
        }
        boolean moved =
                last.phase().fraction() != phase.fraction() || last.phase().running() != phase.running();
        return moved && !now.isBefore(last.at().plus(BETWEEN_COUNTS));
    }

    private static String describe(PhaseStatus phase, Instant now) {
        String counts = phase.totalKnown() ? Words.outOf(phase.succeeded(), phase.total()) + " done" : null;
        String state = phase.state() == PhaseState.RUNNING
                ? Words.percent(phase.fraction())
                : Words.of(phase.state()) + " in " + Words.elapsed(phase.startedAt(), phase.endedAt(), now);
        return Words.name(phase) + ": " + Words.join(", ", state, counts, Words.activity(phase));
    }
}
