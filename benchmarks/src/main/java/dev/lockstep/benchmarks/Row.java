package dev.lockstep.benchmarks;

import dev.lockstep.benchmarks.measure.BenchmarkContext;
import dev.lockstep.benchmarks.runner.Runners;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** What can be measured. The rows of {@code speed} share warm runners; each of {@code scale} starts its own cluster. */
enum Row {
    DIRECT,
    TEXT,
    PHASES,
    BUSY,
    UNEVEN,
    BARRIER,
    PIPELINE,
    COMMANDS,
    IDLE,
    MILLION,
    FOLLOWS,
    WIDE,
    PENDING,
    OUTPUT,
    FILES,
    WORKERS,
    QUEUE;

    void measure(BenchmarkContext bench, Runners runners) throws Exception {
        if (compareTo(IDLE) > 0) {
            runners.stopAll();
        }
        switch (this) {
            case DIRECT -> new Comparisons(bench, runners).direct();
            case TEXT -> new Comparisons(bench, runners).text();
            case PHASES -> new Comparisons(bench, runners).phases();
            case BUSY -> new Comparisons(bench, runners).busy();
            case UNEVEN -> new Comparisons(bench, runners).uneven();
            case BARRIER -> new Comparisons(bench, runners).barrier();
            case PIPELINE -> new SlowItems(bench, runners).measure();
            case COMMANDS -> new Footprint(bench, runners).commands();
            case IDLE -> new Footprint(bench, runners).idle();
            case MILLION -> new ManyTasks(bench).million();
            case FOLLOWS -> new ManyTasks(bench).follows();
            case WIDE -> new ManyPhases(bench).measure();
            case PENDING -> new ManyTasks(bench).pending();
            case OUTPUT -> new ManyTasks(bench).output();
            case FILES -> new Transfers(bench).measure();
            case WORKERS -> new ManyWorkers(bench).measure();
            case QUEUE -> new ManyJobs(bench).measure();
        }
    }

    private String group() {
        return compareTo(IDLE) <= 0 ? "speed" : "scale";
    }

    /** The row, or the group of rows, of this name. */
    static Optional<List<Row>> named(String name) {
        return Optional.of(Arrays.stream(values())
                        .filter(row ->
                                row.toString().equals(name) || row.group().equals(name))
                        .toList())
                .filter(rows -> !rows.isEmpty());
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** For the help: each group, followed by its rows. */
    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Arrays.stream(values())
                    .collect(Collectors.groupingBy(
                            Row::group,
                            LinkedHashMap::new,
                            Collectors.mapping(Row::toString, Collectors.joining(", "))))
                    .entrySet()
                    .stream()
                    .map(group -> group.getKey() + " (" + group.getValue() + ")")
                    .iterator();
        }
    }
}
