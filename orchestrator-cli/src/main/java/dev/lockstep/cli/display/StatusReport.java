package dev.lockstep.cli.display;

import com.google.common.base.Strings;
import dev.lockstep.cli.common.Hints;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.PhaseState;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.client.PhaseUsage;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A job's status as lines of text: a bar per phase, running tasks, why it waits, and what failed. */
public final class StatusReport {
    private static final int BAR_WIDTH = 20;
    private static final int MAX_RUNNING_TASKS = 10;
    private static final int MAX_STRAGGLERS = 3;
    private static final int MAX_LOG_LINES = 10;

    /** Any number of a graph's phases can fail side by side. */
    private static final int MAX_FAILED_PHASES = 10;

    private final JobStatus job;
    private final Instant now;
    private final Style style;
    private final Hints hints;

    StatusReport(JobStatus job, Instant now, Style style, Hints hints) {
        this.hints = hints;
        this.job = job;
        this.now = now;
        this.style = style;
    }

    /** All that {@code status} prints. */
    public static String of(JobStatus job, Instant now, Hints hints) {
        return String.join("\n", new StatusReport(job, now, Style.PLAIN, hints).allLines(Integer.MAX_VALUE));
    }

    /** The progress, in about {@code height} lines, followed by the warnings and failures. */
    List<String> allLines(int height) {
        List<String> lines = new ArrayList<>(progressLines(height));
        lines.addAll(problemLines());
        return lines;
    }

    /**
     * The heading and the phases. If they need more than {@code height} lines, only those near the current one are shown, or of a graph the most active ones. Usage is shown only where the height is unlimited.
     */
    List<String> progressLines(int height) {
        List<String> lines = new ArrayList<>(List.of(
                style.bold(Text.printable(job.id())) + " " + style.of(job.state(), StatusText.summary(job, now))));
        if (job.waitingFor() != null) {
            lines.add(
                    "  " + style.of(JobState.PAUSED, "waiting: " + Text.printable(hints.waitingFor(job.waitingFor()))));
        }
        List<PhaseStatus> shown = phasesThatFit(Math.max(1, height - lines.size() - 1));
        boolean someHidden = shown.size() < job.phases().size();
        int spareLines = height - lines.size() - shown.size() - 1;
        int nameWidth = widest(shown, StatusText::name);
        int countWidth = widest(shown, phase -> StatusText.outOf(phase.total(), phase.total()));
        long occupied = shown.stream()
                .filter(phase -> !phase.members().isEmpty() || !phase.silent().isEmpty())
                .count();
        int linesPerBarrier = (int) Math.min(spareLines / Math.max(1, occupied), MAX_RUNNING_TASKS + 2);
        for (PhaseStatus phase : shown) {
            lines.add(row(phase, nameWidth, countWidth));
            if (height == Integer.MAX_VALUE) {
                lines.addAll(usageLines(phase));
            }
            lines.addAll(barrierLines(phase, linesPerBarrier));
        }
        if (someHidden) {
            lines.add(style.faint("  … and " + Text.count(job.phases().size() - shown.size(), "other phase")
                    + (job.graph() ? ": " + StatusText.countByState(hidden(shown)) : "")));
        }
        return lines;
    }

    /** The warnings, and then the failures with their last lines. Each part starts with an empty line. */
    List<String> problemLines() {
        List<String> lines = new ArrayList<>();
        for (PhaseStatus phase : job.phases()) {
            phase.warnings()
                    .forEach(warning -> lines.add(style.of(JobState.PAUSED, StatusText.warning(phase, warning))));
        }
        if (!lines.isEmpty()) {
            lines.add(0, "");
        }
        lines.addAll(failures());
        return lines;
    }

    /** Those that a phase has tolerated come last. */
    private List<String> failures() {
        List<String> lines = new ArrayList<>();
        List<PhaseStatus> failed = job.phases().stream()
                .filter(phase -> phase.failed() > 0)
                .sorted(Comparator.comparing(phase -> phase.state() == PhaseState.SUCCEEDED))
                .toList();
        int shown = job.graph() ? Math.min(failed.size(), MAX_FAILED_PHASES) : failed.size();
        for (PhaseStatus phase : failed.subList(0, shown)) {
            for (TaskStatus task : phase.failures()) {
                lines.add("");
                lines.add(style.of(
                        TaskState.FAILED,
                        StatusText.failure(task)
                                + (phase.state() == PhaseState.SUCCEEDED ? " (within allow_failures)" : "")));
                List<String> log = Strings.nullToEmpty(task.lastLines()).lines().toList();
                for (String line : log.subList(Math.max(0, log.size() - MAX_LOG_LINES), log.size())) {
                    lines.add(style.faint("  │ ") + Text.printable(line.replace("\t", "    ")));
                }
            }
            int more = phase.failed() - phase.failures().size();
            if (more > 0) {
                lines.add("");
                lines.add("… and " + Text.count(more, "more failed task") + ": "
                        + hints.command("tasks " + Text.shellWord(job.id()) + " " + phase.name() + " --state failed"));
            }
        }
        if (shown < failed.size()) {
            lines.add("");
            lines.add("… and failed tasks in " + Text.count(failed.size() - shown, "more phase") + ": "
                    + hints.command("tasks " + Text.shellWord(job.id()) + " --state failed"));
        }
        return lines;
    }

    private List<PhaseStatus> phasesThatFit(int rows) {
        List<PhaseStatus> phases = job.phases();
        if (phases.size() <= rows) {
            return phases;
        }
        if (job.graph()) {
            return IntStream.range(0, phases.size())
                    .boxed()
                    .sorted(Comparator.comparingInt(position -> rank(phases.get(position))))
                    .limit(rows)
                    .sorted()
                    .map(phases::get)
                    .toList();
        }
        int current = IntStream.range(0, phases.size())
                .filter(position -> phases.get(position).startedAt() != null)
                .max()
                .orElse(0);
        int first = Math.max(0, Math.min(current - rows / 2, phases.size() - rows));
        return phases.subList(first, first + rows);
    }

    private List<PhaseStatus> hidden(List<PhaseStatus> shown) {
        Set<String> names = shown.stream().map(PhaseStatus::name).collect(Collectors.toSet());
        return job.phases().stream()
                .filter(phase -> !names.contains(phase.name()))
                .toList();
    }

    /** Lowest for the phases of a graph that a watcher most wants to see. */
    private static int rank(PhaseStatus phase) {
        if (phase.running() > 0 || !phase.members().isEmpty() || phase.held()) {
            return 0;
        }
        return switch (phase.state()) {
            case FAILED -> 1;
            case RUNNING -> 2;
            case PENDING -> 3;
            case CANCELLED, SKIPPED -> 4;
            case SUCCEEDED -> 5;
        };
    }

    private String row(PhaseStatus phase, int nameWidth, int countWidth) {
        String start = "  " + Strings.padEnd(StatusText.name(phase), nameWidth, ' ') + "  ";
        if (phase.startedAt() == null) {
            return style.faint(
                    start + StatusText.join("    ", StatusText.of(phase.state()), StatusText.explanation(phase)));
        }
        int filled = (int) (phase.fraction() * BAR_WIDTH);
        String counts = phase.totalKnown() ? StatusText.outOf(phase.succeeded(), phase.total()) : "";
        return start
                + style.of(
                        phase.state(),
                        Strings.padEnd(StatusText.of(phase.state()), "succeeded".length(), ' ') + "  "
                                + "█".repeat(filled))
                + style.faint("░".repeat(BAR_WIDTH - filled))
                + "  " + Strings.padStart(counts, countWidth, ' ')
                + "  "
                + StatusText.join(
                        ", ",
                        StatusText.elapsed(phase.startedAt(), phase.endedAt(), now),
                        StatusText.activity(phase),
                        StatusText.explanation(phase));
    }

    private List<String> usageLines(PhaseStatus phase) {
        PhaseUsage usage = phase.usage();
        if (usage == null) {
            return List.of();
        }
        return Stream.concat(
                        Stream.of(UsageText.of(usage, phase.succeeded())),
                        UsageText.stragglers(phase, usage, now, MAX_STRAGGLERS).stream())
                .filter(line -> !line.isEmpty())
                .map(line -> "    " + style.faint(line))
                .toList();
    }

    /** The workers in a phase's barrier and their running tasks, in at most {@code maxLines} lines. */
    private List<String> barrierLines(PhaseStatus phase, int maxLines) {
        if ((phase.members().isEmpty() && phase.silent().isEmpty()) || maxLines < 2) {
            return List.of();
        }
        List<String> lines = new ArrayList<>();
        String workers = Stream.concat(
                        phase.members().stream().map(PhaseStatus.Member::worker),
                        phase.silent().stream().map(silent -> StatusText.silent(silent, now)))
                .collect(Collectors.joining(", "));
        lines.add("    "
                + style.faint((phase.silent().isEmpty() ? "in the barrier: " : "workers: ")
                        + Text.printable(Text.abbreviate(workers, 200))));
        List<TaskStatus> running = phase.runningTasks();
        for (TaskStatus task : running.subList(0, Math.min(running.size(), maxLines - 2))) {
            String where = StatusText.join(
                    ", ",
                    "on " + task.worker(),
                    task.attempt() > 1 ? "attempt " + task.attempt() : null,
                    StatusText.elapsed(task.startedAt(), null, now),
                    UsageText.of(task));
            lines.add("    "
                    + StatusText.join(
                            "  ",
                            StatusText.name(task),
                            style.faint(Text.printable(where)),
                            StatusText.progress(task.progress())));
        }
        if (running.size() > maxLines - 2) {
            lines.add("    " + style.faint("… and " + Text.count(running.size() - maxLines + 2, "more task")));
        }
        return lines;
    }

    private static int widest(List<PhaseStatus> phases, Function<PhaseStatus, String> text) {
        return phases.stream().map(text).mapToInt(String::length).max().orElse(0);
    }
}
