package dev.lockstep.benchmarks;

import static com.google.common.base.Verify.verify;
import static java.util.Objects.requireNonNull;

import dev.lockstep.benchmarks.measure.BenchmarkContext;
import dev.lockstep.benchmarks.measure.ResultTable;
import dev.lockstep.benchmarks.measure.Samples;
import dev.lockstep.benchmarks.measure.TransactionLog;
import dev.lockstep.benchmarks.runner.LocalCluster;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The row that runs many independent phases of one task, and then a phase that needs them all. */
record ManyPhases(BenchmarkContext bench) {
    private static final String LAST = "last";

    void measure() throws Exception {
        try (LocalCluster cluster = LocalCluster.withTwoAgents(bench.newFolder("wide"))) {
            TransactionLog log = new TransactionLog(cluster.folder());
            run(cluster, bench.sized(500));
            log.takeLargest();

            Map<Integer, Integer> largest = new HashMap<>();
            Map<Integer, BenchmarkContext.Trial> trials = new LinkedHashMap<>();
            for (int phases : List.of(bench.sized(250), bench.sized(500), bench.sized(1_000))) {
                trials.put(phases, () -> {
                    double seconds = run(cluster, phases);
                    largest.merge(phases, log.takeLargest(), Math::max);
                    return seconds * 1000 / (phases + 1);
                });
            }
            Map<Integer, Samples> millis = bench.interleave("wide", trials);
            int fewest = bench.sized(250);
            millis.forEach((phases, samples) -> {
                double ratio =
                        samples.median() / requireNonNull(millis.get(fewest)).median();
                int bytes = requireNonNull(largest.get(phases));
                bench.table().begin(ResultTable.count(phases) + " independent phases, and one that needs them all");
                bench.table()
                        .add(
                                "time",
                                samples.show(" ms a phase"),
                                phases == fewest ? "" : ResultTable.ratio(ratio) + " that of " + fewest,
                                phases == fewest ? "" : ResultTable.target("at most 1.5×", ratio <= 1.5));
                bench.table()
                        .add(
                                "the largest transaction in ZooKeeper's log",
                                ResultTable.count(bytes) + " bytes",
                                "",
                                ResultTable.target("under half of 1 MiB", bytes < Limits.MIB / 2));
            });
        }
    }

    /** Returns the job's seconds, and throws unless the tasks' journal shows that each ran once, and the last one last. */
    private static double run(LocalCluster cluster, int phases) throws IOException, InterruptedException {
        List<String> names =
                IntStream.range(0, phases).mapToObj(phase -> "p" + phase).toList();
        String phase = "  - {name: %s, needs: %s, run: echo $LOCKSTEP_PHASE >>journal}";
        List<String> lines = new ArrayList<>(List.of("phases:"));
        names.forEach(name -> lines.add(phase.formatted(name, List.of())));
        lines.add(phase.formatted(LAST, names));
        Path journal = Files.writeString(cluster.folder().resolve("journal"), "");

        double seconds = cluster.run(Files.write(cluster.folder().resolve("wide.yaml"), lines), phases + 1);

        List<String> ran = Files.readAllLines(journal);
        verify(
                ran.size() == phases + 1
                        && new HashSet<>(ran).containsAll(names)
                        && ran.get(phases).equals(LAST),
                "the phases did not each run once, in order; see %s",
                journal);
        return seconds;
    }
}
