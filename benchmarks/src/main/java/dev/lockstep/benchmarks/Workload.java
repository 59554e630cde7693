package dev.lockstep.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Work that every runner can do: the same tasks in each of some phases, with none starting before its phase's turn.
 *
 * @param command the program and its arguments; or, if {@code text}, one line for bash, which may use {@link #ITEM}
 * @param items one for each task of a phase, or none if the tasks are alike
 */
record Workload(int phases, int tasks, List<String> command, boolean text, List<String> items) {
    static final int SLOTS = 8;
    static final String ITEM = "\"$ITEM\"";

    static Workload direct(int tasks, String... command) {
        return new Workload(1, tasks, List.of(command), false, List.of());
    }

    static Workload text(int tasks, String text) {
        return new Workload(1, tasks, List.of(text), true, List.of());
    }

    static Workload text(List<String> items, String text) {
        return new Workload(1, items.size(), List.of(text), true, items);
    }

    Workload inPhases(int count) {
        return new Workload(count, tasks, command, text, items);
    }

    int total() {
        return phases * tasks;
    }

    /** A fraction of the phases or, if there is only one, of its rounds of slots. */
    Workload dividedBy(int divisor) {
        return phases > 1
                ? inPhases(Math.max(2, phases / divisor))
                : new Workload(1, Math.max(1, tasks / divisor / SLOTS) * SLOTS, command, text, items);
    }

    /** What a peer starts: what an agent would, with {@code {}} for the item. */
    List<String> arguments() {
        return text
                ? List.of("bash", "-eo", "pipefail", "-c", "--", command.get(0).replace(ITEM, "{}"))
                : command;
    }

    /** Writes it as a job file. */
    Path writeJob(Path folder) throws IOException {
        String quoted = command.stream()
                .map(word -> "'" + word.replace("'", "''") + "'")
                .collect(Collectors.joining(", "));
        String run = text ? quoted : "[" + quoted + "]";
        String fanOut = items.isEmpty() ? "count: " + tasks : "items: " + items;
        List<String> lines = new ArrayList<>(List.of("phases:"));
        for (int phase = 0; phase < phases; phase++) {
            lines.add("  - {name: p%d, %s, run: %s}".formatted(phase, fanOut, run));
        }
        return Files.write(folder.resolve("work.yaml"), lines);
    }
}
