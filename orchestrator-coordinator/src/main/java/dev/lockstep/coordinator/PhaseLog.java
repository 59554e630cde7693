package dev.lockstep.coordinator;

import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Progress;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The lines of one open phase. Short tasks begin and end, and workers come and go, between two looks at the barrier;
 * their lines are then written from the results, so that each start and each entry still has exactly one.
 */
final class PhaseLog {
    private static final long PROGRESS_INTERVAL_MILLIS = 1_000;

    private final String subject;
    private final Consumer<String> lines;
    /** The workers whose entry is logged and whose leave is not, each with its registration if that was seen. */
    private final Map<String, String> inside = new LinkedHashMap<>();

    private final Set<String> leaving = new LinkedHashSet<>();
    private final Map<Integer, LoggedTask> running = new TreeMap<>();

    /** A task whose start is logged. */
    private static final class LoggedTask {
        private final String worker;
        private RunningTask task;
        private @Nullable Progress logged;
        private long quietUntil;

        LoggedTask(String worker, RunningTask task) {
            this.worker = worker;
            this.task = task;
        }
    }

    PhaseLog(String subject, Consumer<String> lines) {
        this.subject = subject;
        this.lines = lines;
    }

    void describe(PhaseRun phase, @Nullable String waitingFor) {
        lines.accept(subject + " is open: " + counts(phase) + (waitingFor == null ? "" : "; waiting: " + waitingFor));
        running.values()
                .forEach(
                        known -> lines.accept(name(known.task) + " is running on " + known.worker + about(known.task)));
    }

    void onInside(Member member, boolean quietly) {
        leaving.remove(member.worker());
        if (inside.put(member.worker(), member.registration()) == null && !quietly) {
            logEntry(member.worker());
        }
        for (RunningTask task : member.running()) {
            LoggedTask known = running.get(task.index());
            if (known != null && known.task.attempt() == task.attempt()) {
                known.task = task;
            } else {
                running.put(task.index(), new LoggedTask(member.worker(), task));
                if (!quietly) {
                    logStart(task, member.worker());
                }
            }
        }
    }

    /** A leave is logged after the outcomes that came with it. */
    void onLeft(String registration) {
        inside.forEach((worker, itsRegistration) -> {
            if (itsRegistration.equals(registration)) {
                leaving.add(worker);
            }
        });
    }

    void onResults(PhaseRun phase, List<TaskResult> results) {
        long settledAfter = results.stream()
                .filter(result -> result.outcome().failure() == null)
                .count();
        for (TaskResult result : results) {
            Outcome outcome = result.outcome();
            LoggedTask known = running.remove(outcome.index());
            if (outcome.kind() != Outcome.Kind.LOST && inside.putIfAbsent(result.worker(), "") == null) {
                logEntry(result.worker());
                leaving.add(result.worker());
            }
            if (known == null && outcome.kind() != Outcome.Kind.LOST) {
                logStart(outcome.task(), result.worker());
            }
            settledAfter -= outcome.failure() == null ? 1 : 0;
            lines.accept(
                    name(outcome.task()) + " " + ending(result, phase.counts().succeeded() - settledAfter, phase));
            outcome.warnings().forEach(warning -> lines.accept(name(outcome.task()) + " warning: " + warning));
        }
    }

    private static String ending(TaskResult result, long succeeded, PhaseRun phase) {
        Outcome outcome = result.outcome();
        String where = " on " + result.worker();
        String took = Text.duration(
                Duration.ofMillis(outcome.endedAt() - outcome.task().startedAt()));
        String why = ": " + outcome.reason() + (result.retried() && phase.halt() == null ? "; it will run again" : "");
        return switch (outcome.kind()) {
            case SUCCEEDED -> "succeeded" + where + " in " + took + " (" + succeeded + "/" + phase.total() + ")";
            case FAILED -> "failed" + where + " after " + took + why;
            case LOST -> "lost" + where + why;
            case STOPPED -> "stopped" + where + " after " + took + why;
        };
    }

    void flushLeaves() {
        for (String worker : leaving) {
            inside.remove(worker);
            lines.accept(subject + " barrier left by " + worker + " (" + inside.size() + " inside)");
        }
        leaving.clear();
    }

    void onClosed(PhaseRun phase) {
        leaving.addAll(inside.keySet());
        flushLeaves();
        PhaseRun.Halt halt = phase.halt();
        lines.accept("%s %s after %s: %s; all workers have left, so the job advances"
                .formatted(
                        subject,
                        phase.stage().name().toLowerCase(Locale.ROOT),
                        Text.duration(Duration.ofMillis(
                                phase.times().endedAt() - phase.times().openedAt())),
                        halt == null || phase.stage() == PhaseRun.Stage.CANCELLED ? counts(phase) : halt.reason()));
    }

    long flushProgress(long now) {
        long due = Long.MAX_VALUE;
        for (LoggedTask known : running.values()) {
            Progress progress = known.task.progress();
            if (progress == null || progress.equals(known.logged)) {
                continue;
            }
            if (now < known.quietUntil) {
                due = Math.min(due, known.quietUntil);
                continue;
            }
            known.logged = progress;
            known.quietUntil = now + PROGRESS_INTERVAL_MILLIS;
            lines.accept(name(known.task) + " progress"
                    + (progress.fraction() == null ? "" : " " + (int) (progress.fraction() * 100 + 1e-9) + "%") + " on "
                    + known.worker + (progress.message() == null ? "" : ": " + progress.message()));
        }
        return due;
    }

    private void logEntry(String worker) {
        lines.accept(subject + " barrier entered by " + worker + " (" + inside.size() + " inside)");
    }

    private void logStart(RunningTask task, String worker) {
        lines.accept(name(task) + " started on " + worker + about(task));
    }

    private String name(RunningTask task) {
        return subject + "[" + task.index() + "]";
    }

    private static String about(RunningTask task) {
        return (task.attempt() == 1 ? "" : ", attempt " + task.attempt())
                + (task.label() == null ? "" : ": " + task.label());
    }

    private static String counts(PhaseRun phase) {
        TaskCounts counts = phase.counts();
        return counts.succeeded() + " of " + Text.count(phase.total(), "task") + " succeeded"
                + (counts.failed() == 0 ? "" : ", " + counts.failed() + " failed");
    }
}
