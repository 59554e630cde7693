package dev.lockstep.cli.chaos;

import com.google.common.collect.Multiset;
import dev.lockstep.cli.chaos.Promise.Violation;
import dev.lockstep.cli.chaos.RunHistory.JobOutcome;
import dev.lockstep.cli.harness.Journal;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/**
 * The result of a chaos run.
 *
 * @param errors failures other than broken promises, such as a stack trace in a log or an agent that never came back
 */
record ChaosReport(
        List<Fault> kinds, Multiset<Fault> fired, RunHistory history, List<Violation> violations, List<String> errors) {
    private static final int EXAMPLES = 5;

    /**
     * A run also fails if a kind of fault never fired, no job succeeded, no artifact was read or no grace saved an attempt,
     * because it then proves nothing.
     */
    boolean passed() {
        return violations.isEmpty()
                && errors.isEmpty()
                && fired.containsAll(kinds)
                && count(JobOutcome.Kind.SUCCEEDED) > 0
                && count(Checksum.Event.READ) > 0
                && !lacksSurvivors();
    }

    /** Only a run with outages that end within the grace must have some. */
    private boolean lacksSurvivors() {
        return kinds.stream().anyMatch(kind -> kind.length() == Fault.Length.PAST_SESSION)
                && history.acceptedSurvivors().isEmpty();
    }

    String text() {
        List<String> lines = new ArrayList<>();
        lines.add(Text.count(fired.size(), "fault"));
        kinds.forEach(kind ->
                lines.add("  %-28s %s".formatted(kind, fired.contains(kind) ? fired.count(kind) : "NEVER FIRED")));
        lines.add("%d jobs: %d succeeded, %d gave up on a task that was lost too often"
                .formatted(history.jobs().size(), count(JobOutcome.Kind.SUCCEEDED), count(JobOutcome.Kind.GAVE_UP)));
        for (ChaosJob kind : ChaosJob.values()) {
            List<JobOutcome.Kind> outcomes = history.jobs().entrySet().stream()
                    .filter(job -> ChaosJob.of(job.getKey()) == kind)
                    .map(job -> job.getValue().kind())
                    .toList();
            lines.add("  %-28s %d of %d succeeded"
                    .formatted(
                            kind.name().toLowerCase(Locale.ROOT),
                            Collections.frequency(outcomes, JobOutcome.Kind.SUCCEEDED),
                            outcomes.size()));
        }
        long tasks = history.attempts().stream()
                .map(Journal.Attempt::task)
                .distinct()
                .count();
        long interrupted = history.attempts().stream()
                .filter(attempt -> !attempt.finished())
                .count();
        lines.add("%d attempts of %d tasks, %d of them cut short"
                .formatted(history.attempts().size(), tasks, interrupted));
        lines.addAll(survivorLines());
        lines.add("artifacts were made %d times, read %d times and fetched %d times"
                .formatted(count(Checksum.Event.MADE), count(Checksum.Event.READ), count(Checksum.Event.FETCHED)));
        lines.add("  %s had one copy only, on %s, and so no promise; %s failed for lost files"
                .formatted(
                        Text.count(history.unprotected().size(), "task"),
                        Testbed.FRAGILE_AGENT,
                        Text.count(count(JobOutcome.Kind.LOST_FILES), "job")));
        for (Promise promise : Promise.values()) {
            List<Violation> cases = violations.stream()
                    .filter(violation -> violation.promise() == promise)
                    .toList();
            lines.add((cases.isEmpty() ? "kept    " : "BROKEN  ") + promise);
            cases.stream().limit(EXAMPLES).forEach(violation -> lines.add("          " + violation.detail()));
        }
        errors.forEach(error -> lines.add("ERROR   " + error));
        lines.add(passed() ? "passed" : "FAILED");
        return String.join("\n", lines);
    }

    private List<String> survivorLines() {
        List<Journal.Attempt> survivors = history.survivors();
        List<Journal.Attempt> accepted = history.acceptedSurvivors();
        List<String> lines = new ArrayList<>();
        lines.add("%s outlived their worker's session, and %s of them were then accepted"
                .formatted(Text.count(survivors.size(), "attempt"), lacksSurvivors() ? "NONE" : accepted.size()));
        for (ChaosJob kind : ChaosJob.withGrace()) {
            lines.add("  %-28s %d of %d accepted"
                    .formatted(kind.name().toLowerCase(Locale.ROOT), count(accepted, kind), count(survivors, kind)));
        }
        return lines;
    }

    private static long count(List<Journal.Attempt> attempts, ChaosJob kind) {
        return attempts.stream()
                .filter(attempt -> ChaosJob.of(attempt.task().job()) == kind)
                .count();
    }

    private long count(Checksum.Event event) {
        return history.checksums().stream()
                .filter(seen -> seen.event() == event)
                .count();
    }

    private long count(JobOutcome.Kind kind) {
        return history.jobs().values().stream()
                .filter(outcome -> outcome.kind() == kind)
                .count();
    }
}
