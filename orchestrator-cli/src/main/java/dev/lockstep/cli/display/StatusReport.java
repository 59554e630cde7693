package dev.lockstep.cli.display;

import com.google.common.base.Strings;
import dev.lockstep.cli.common.Hints;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A job's status as lines of text: a bar per phase, running tasks, why it waits, and what failed. */
public final class StatusReport {
    private static final int BAR = 20;
    private static final int RUNNING_TASKS = 10;
    private static final int LAST_LINES = 10;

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
        return String.join("\n", new StatusReport(job, now, Style.PLAIN, hints).whole(Integer.MAX_VALUE));
    }

    /** The phases, in about this many lines, and then the warnings and failures. */
    List<String> whole(int height) {
        List<String> lines = new ArrayList<>(picture(height));
        lines.addAll(findings());
        return lines;
    }

    /** The heading and the phases. When they need more than {@code height} lines, those near the current one stay. */
    List<String> picture(int height) {
        List<String> lines = new ArrayList<>(
                List.of(style.bold(Text.printable(job.id())) + " " + style.of(job.state(), Words.verdict(job, now))));
        if (job.waitingFor() != null) {
            lines.add(
                    "  " + style.of(JobState.PAUSED, "waiting: " + Text.printable(hints.waitingFor(job.waitingFor()))));
        }
        List<PhaseStatus> shown = phasesThatFit(Math.max(1, height - lines.size() - 1));
        boolean someHidden = shown.size() < job.phases().size();
        int spare = height - lines.size() - shown.size() - 1;
        int nameWidth = widest(shown, Words::name);
        int countWidth = widest(shown, phase -> Words.outOf(phase.total(), phase.total()));
        for (PhaseStatus phase : shown) {
            lines.add(row(phase, nameWidth, countWidth));
            lines.addAll(inside(phase, Math.min(spare, RUNNING_TASKS + 2)));
        }
        if (someHidden) {
            lines.add(style.faint("  … and " + Text.count(job.phases().size() - shown.size(), "other phase")));
        }
        return lines;
    }

    /** The warnings, and then the failures with their last lines. Each part starts with an empty line. */
    List<String> findings() {
        List<String> lines = new ArrayList<>();
        for (PhaseStatus phase : job.phases()) {
            phase.warnings().forEach(warning -> lines.add(style.of(JobState.PAUSED, Words.warning(phase, warning))));
        }
        if (!lines.isEmpty()) {
            lines.add(0, "");
        }
        lines.addAll(failures());
        return lines;
    }

    private List<String> failures() {
        List<String> lines = new ArrayList<>();
        for (PhaseStatus phase : job.phases()) {
            for (TaskStatus task : phase.failures()) {
                lines.add("");
                lines.add(style.of(TaskState.FAILED, Words.failure(task)));
                List<String> log = Strings.nullToEmpty(task.lastLines()).lines().toList();
                for (String line : log.subList(Math.max(0, log.size() - LAST_LINES), log.size())) {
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
        return lines;
    }

    private List<PhaseStatus> phasesThatFit(int rows) {
        List<PhaseStatus> phases = job.phases();
        if (phases.size() <= rows) {
            return phases;
        }
        int current = IntStream.range(0, phases.size())
                .filter(position -> phases.get(position).startedAt() != null)
                .max()
                .orElse(0);
        int first = Math.max(0, Math.min(current - rows / 2, phases.size() - rows));
        return phases.subList(first, first + rows);
    }

    private String row(PhaseStatus phase, int nameWidth, int countWidth) {
        String start = "  " + Strings.padEnd(Words.name(phase), nameWidth, ' ') + "  ";
        if (phase.startedAt() == null) {
            return style.faint(start + Words.of(phase.state()));
        }
        int filled = (int) (phase.fraction() * BAR);
        String counts = phase.totalKnown() ? Words.outOf(phase.succeeded(), phase.total()) : "";
        return start
                + style.of(
                        phase.state(),
                        Strings.padEnd(Words.of(phase.state()), "succeeded".length(), ' ') + "  " + "█".repeat(filled))
                + style.faint("░".repeat(BAR - filled))
                + "  " + Strings.padStart(counts, countWidth, ' ')
                + "  "
                + Words.join(", ", Words.elapsed(phase.startedAt(), phase.endedAt(), now), Words.activity(phase));
    }

    /** What goes on inside a phase's barrier, in at most this many lines. */
    private List<String> inside(PhaseStatus phase, int room) {
        if (phase.members().isEmpty() || room < 2) {
            return List.of();
        }
        List<String> lines = new ArrayList<>();
        String workers =
                phase.members().stream().map(PhaseStatus.Member::worker).collect(Collectors.joining(", "));
        lines.add("    " + style.faint("in the barrier: " + Text.printable(Text.abbreviate(workers, 200))));
        List<TaskStatus> running = phase.runningTasks();
        for (TaskStatus task : running.subList(0, Math.min(running.size(), room - 2))) {
            String where = Words.join(
                    ", ",
                    "on " + task.worker(),
                    task.attempt() > 1 ? "attempt " + task.attempt() : null,
                    Words.elapsed(task.startedAt(), null, now));
            lines.add("    "
                    + Words.join(
                            "  ",
                            Words.name(task),
                            style.faint(Text.printable(where)),
                            Words.progress(task.progress())));
        }
        if (running.size() > room - 2) {
            lines.add("    " + style.faint("… and " + Text.count(running.size() - room + 2, "more task")));
        }
        return lines;
    }

    private static int widest(List<PhaseStatus> phases, Function<PhaseStatus, String> text) {
        return phases.stream().map(text).mapToInt(String::length).max().orElse(0);
    }
}
