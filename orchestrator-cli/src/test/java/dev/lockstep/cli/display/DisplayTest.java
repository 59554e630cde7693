package dev.lockstep.cli.display;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.common.Hints;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.PhaseState;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DisplayTest {
    private static final Instant START = Instant.parse("2026-01-02T03:04:05Z");

    @Test
    void aReportHasABarPerPhaseAndWhatRunsInside() {
        JobStatus job = job(null, List.of(running("count", 420, task("a.md", "half way", null)), pending("total")));

        assertThat(StatusReport.of(job, START.plusSeconds(12), Hints.PLAIN)).isEqualTo("""
                words-7 running for 12s
                  count  running    ████████░░░░░░░░░░░░    420/1,000  12s, 1 running, ETA 17s
                    in the barrier: north
                    count[3] a.md  on north, 12s  50% half way
                  total  pending""");
    }

    @Test
    void aTasksTextCannotForgeALineOrMoveTheCursor() {
        String forged = "x\n  total  succeeded\033[2J";
        JobStatus job = job(forged, List.of(running("count", 1, task(forged, forged, forged))));

        String report = StatusReport.of(job, START, Hints.PLAIN);

        assertThat(report).doesNotContain("\033").contains("x\\n  total");
        assertThat(report.lines()).noneMatch(line -> line.startsWith("  total"));
    }

    @Test
    void progressFitsTheScreenAndKeepsTheCurrentPhase() {
        List<PhaseStatus> phases = new ArrayList<>(
                IntStream.range(0, 300).mapToObj(at -> pending("phase" + at)).toList());
        phases.set(150, running("current", 1, task("a", "b", null)));

        for (int height = 4; height < 320; height++) {
            assertThat(new StatusReport(job("a gate", phases), START, Style.PLAIN, Hints.PLAIN).progressLines(height))
                    .hasSizeLessThanOrEqualTo(height)
                    .anyMatch(line -> line.startsWith("  current"));
        }
    }

    @Test
    void plainLinesAreRateLimitedAndOmitShortWaits() {
        List<String> lines = new ArrayList<>();
        Display display = new PlainDisplay(lines::add, Hints.PLAIN);

        for (int tenth = 0; tenth <= 60; tenth++) {
            String waiting = tenth < 5 ? "a moment" : "the gate";
            display.show(
                    job(waiting, List.of(running("count", tenth * 10, task("a", "b", null)))),
                    START.plusMillis(tenth * 100L));
        }

        assertThat(lines)
                .containsExactly(
                        "count: 0%, 0/1,000 done, 1 running, ETA 17s",
                        "waiting: the gate", "count: 50%, 500/1,000 done, 1 running, ETA 17s");
    }

    private static JobStatus job(String waitingFor, List<PhaseStatus> phases) {
        return new JobStatus("words-7", "words", null, JobState.RUNNING, waitingFor, null, START, START, null, phases);
    }

    private static PhaseStatus pending(String name) {
        return new PhaseStatus(
                name,
                PhaseState.PENDING,
                null,
                0,
                true,
                1,
                1,
                0,
                0,
                0,
                0,
                0,
                null,
                null,
                null,
                List.of(),
                List.of(),
                List.of());
    }

    private static PhaseStatus running(String name, int succeeded, TaskStatus task) {
        List<TaskStatus> failures = task.lastLines() == null ? List.of() : List.of(task);
        return new PhaseStatus(
                name,
                PhaseState.RUNNING,
                null,
                0,
                true,
                1000,
                999 - succeeded,
                1,
                succeeded,
                failures.size(),
                0,
                succeeded / 1000.0,
                17L,
                START,
                null,
                List.of(new PhaseStatus.Member("north", START, 1)),
                List.of(task),
                failures);
    }

    private static TaskStatus task(String item, String message, String lastLines) {
        return new TaskStatus(
                "count",
                0,
                3,
                item,
                TaskState.RUNNING,
                "north",
                1,
                null,
                START,
                null,
                new TaskStatus.Progress(0.5, message),
                lastLines,
                lastLines);
    }

    @Test
    void warningsAreInTheStatusAndInTheResultOfARun() {
        List<PhaseStatus.Warning> warnings = List.of(
                new PhaseStatus.Warning("it left\033 a process", 3, 4, 0),
                new PhaseStatus.Warning("a host was left out", 0, null, 0));
        PhaseStatus phase = new PhaseStatus(
                "count",
                PhaseState.SUCCEEDED,
                null,
                0,
                true,
                9,
                0,
                0,
                9,
                0,
                0,
                1,
                null,
                START,
                START,
                List.of(),
                List.of(),
                List.of(),
                warnings);
        JobStatus job = job(null, List.of(phase));
        List<String> lines = new ArrayList<>();
        new PlainDisplay(lines::add, Hints.PLAIN).showResult(job, START);

        String[] expected = {
            "warning: count[4] and 2 more attempts: " + Text.printable("it left\033 a process"),
            "warning: count: a host was left out"
        };
        assertThat(lines).containsSequence(expected);
        assertThat(StatusReport.of(job, START, Hints.PLAIN).lines()).endsWith(expected);
    }
}
