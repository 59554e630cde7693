package dev.lockstep.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * What every row is given.
 *
 * @param folder for data and logs; below the checkout, because a temporary folder may be memory, where fsync is free
 * @param size the factor for every count
 */
record BenchmarkContext(Path folder, int runs, double size, ResultTable table) {
    static final Path ROOT = Path.of(System.getProperty("lockstep.root"));
    static final Path TARGET = ROOT.resolve("benchmarks/target");

    int sized(int count) {
        return (int) Math.max(1, Math.round(count * size));
    }

    Path newFolder(String name) throws IOException {
        return Files.createTempDirectory(folder, name + "-");
    }

    /** One way to get a figure. */
    interface Trial {
        double run() throws Exception;
    }

    /** Runs the trials in turn, over and over, so that whatever else the machine does falls on all alike. */
    <K> Map<K, Samples> interleave(String what, Map<K, Trial> trials) throws Exception {
        Map<K, Samples> samples = new LinkedHashMap<>();
        for (int run = 1; run <= runs; run++) {
            for (Map.Entry<K, Trial> trial : trials.entrySet()) {
                double figure = trial.getValue().run();
                samples.computeIfAbsent(trial.getKey(), key -> new Samples()).add(figure);
                System.err.printf("%s, run %d: %s %.3f%n", what, run, trial.getKey(), figure);
            }
        }
        return samples;
    }

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }
}
