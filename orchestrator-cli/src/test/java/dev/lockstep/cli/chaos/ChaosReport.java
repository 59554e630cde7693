package dev.lockstep.cli.chaos;

import com.google.common.collect.Multiset;
import dev.lockstep.cli.chaos.Evidence.Fate;
import dev.lockstep.cli.chaos.Promise.Breach;
import dev.lockstep.cli.harness.Journal;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;

/**
 * The verdict on a run.
 *
 * @param errors what went wrong besides the promises, such as a stack trace in a log or an agent that never came back
 */
record ChaosReport(
        List<Fault> kinds, Multiset<Fault> fired, Evidence evidence, List<Breach> breaches, List<String> errors) {
    private static final int EXAMPLES = 5;

    /** A run proves nothing about a fault that never fired, nor without work for it to hit. */
    boolean passed() {
        return breaches.isEmpty() && errors.isEmpty() && fired.containsAll(kinds) && count(Fate.Kind.SUCCEEDED) > 0;
    }

    String text() {
        List<String> lines = new ArrayList<>();
        lines.add(Text.count(fired.size(), "fault"));
        kinds.forEach(kind ->
                lines.add("  %-28s %s".formatted(kind, fired.contains(kind) ? fired.count(kind) : "NEVER FIRED")));
        lines.add("%d jobs: %d succeeded, %d gave up on a task that was lost too often"
                .formatted(evidence.jobs().size(), count(Fate.Kind.SUCCEEDED), count(Fate.Kind.GAVE_UP)));
        long tasks = evidence.attempts().stream()
                .map(Journal.Attempt::task)
                .distinct()
                .count();
        long cutShort = evidence.attempts().stream()
                .filter(attempt -> !attempt.finished())
                .count();
        lines.add("%d attempts of %d tasks, %d of them cut short"
                .formatted(evidence.attempts().size(), tasks, cutShort));
        for (Promise promise : Promise.values()) {
            List<Breach> cases = breaches.stream()
                    .filter(breach -> breach.promise() == promise)
                    .toList();
            lines.add((cases.isEmpty() ? "kept    " : "BROKEN  ") + promise);
            cases.stream().limit(EXAMPLES).forEach(breach -> lines.add("          " + breach.detail()));
        }
        errors.forEach(error -> lines.add("ERROR   " + error));
        lines.add(passed() ? "passed" : "FAILED");
        return String.join("\n", lines);
    }

    private long count(Fate.Kind kind) {
        return evidence.jobs().values().stream()
                .filter(fate -> fate.kind() == kind)
                .count();
    }
}
