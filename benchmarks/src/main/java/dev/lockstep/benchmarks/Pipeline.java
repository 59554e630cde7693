package dev.lockstep.benchmarks;

import static com.google.common.base.Verify.verify;

import com.google.common.math.IntMath;
import dev.lockstep.benchmarks.runner.Workload;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Items that each pass through three stages. In each stage one item is slow, and the others take one unit of time.
 *
 * @param slowItems the index of each stage's slow item; all differ
 */
record Pipeline(int items, List<Integer> slowItems) {
    static final int STAGES = 3;
    static final int SLOW_UNITS = 20;
    static final double UNIT_SECONDS = 0.1;

    /** Where the slow items stand in the order. No runner knows which they are, so this decides when they start. */
    enum Placement {
        EARLY,
        SPREAD,
        LATE;

        Pipeline of(int items) {
            return new Pipeline(
                    items,
                    switch (this) {
                        case EARLY -> List.of(0, 1, 2);
                        case SPREAD -> List.of(items / 4, items / 2, items * 3 / 4);
                        case LATE -> List.of(items - 3, items - 2, items - 1);
                    });
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    int tasks() {
        return STAGES * items;
    }

    /**
     * A lower bound for any schedule, even one that knows the slow items: the longer of a slow item's path through the
     * stages, and all work divided by the slots. The latter is rounded up, since every task takes whole units.
     */
    double bestSeconds() {
        int longestPath = SLOW_UNITS + STAGES - 1;
        int work = STAGES * (items - 1 + SLOW_UNITS);
        return UNIT_SECONDS * Math.max(longestPath, IntMath.divide(work, Workload.SLOTS, RoundingMode.CEILING));
    }

    /** The script that every runner sources, with a stage's name and an item's index as its arguments. */
    String script() {
        String slowTasks = IntStream.range(0, STAGES)
                .mapToObj(stage -> "'" + task(stage, slowItems.get(stage)) + "'")
                .collect(Collectors.joining(" | "));
        return """
                echo "start $1 $2" >>journal
                case "$1 $2" in
                  %s) sleep %s ;;
                  *) sleep %s ;;
                esac
                echo "end $1 $2" >>journal
                """.formatted(slowTasks, SLOW_UNITS * UNIT_SECONDS, UNIT_SECONDS);
    }

    /** A job file in which each stage follows the one before, or else waits for all of it. */
    List<String> job(boolean follows) {
        List<String> lines = new ArrayList<>(List.of("phases:"));
        for (int stage = 0; stage < STAGES; stage++) {
            String fanOut = follows && stage > 0 ? "follows: s" + (stage - 1) : "count: " + items;
            lines.add("  - {name: s%d, %s, run: . ./task.sh $LOCKSTEP_PHASE $LOCKSTEP_INDEX}".formatted(stage, fanOut));
        }
        return lines;
    }

    /** A makefile with a pattern rule for each stage, and the same shell as an agent uses. */
    List<String> makefile() {
        List<String> lines = new ArrayList<>(List.of("SHELL = bash", ".SHELLFLAGS = -eo pipefail -c"));
        lines.add(IntStream.range(0, items)
                .mapToObj(item -> item + ".s" + (STAGES - 1))
                .collect(Collectors.joining(" ", "all: ", "")));
        for (int stage = 0; stage < STAGES; stage++) {
            lines.add("%.s" + stage + ":" + (stage == 0 ? "" : " %.s" + (stage - 1)));
            lines.add("\t@. ./task.sh s" + stage + " $*");
        }
        return lines;
    }

    /** Throws unless the journal shows that every task ran once, after its item's previous stage, within the slots. */
    void check(List<String> journal) {
        for (int stage = 0; stage < STAGES; stage++) {
            for (int item = 0; item < items; item++) {
                int start = journal.indexOf("start " + task(stage, item));
                verify(start >= 0 && journal.contains("end " + task(stage, item)), "%s did not run", task(stage, item));
                verify(
                        stage == 0 || journal.indexOf("end " + task(stage - 1, item)) < start,
                        "%s started before its item's previous stage had ended",
                        task(stage, item));
            }
        }
        verify(journal.size() == 2 * tasks(), "a task ran more than once");
        int running = 0;
        for (String line : journal) {
            running += line.startsWith("start") ? 1 : -1;
            verify(running <= Workload.SLOTS, "more than %s tasks ran at once", Workload.SLOTS);
        }
    }

    private static String task(int stage, int item) {
        return "s" + stage + " " + item;
    }
}
