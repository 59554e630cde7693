package dev.lockstep.benchmarks.measure;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The options of a benchmark run, and the table that its rows add to.
 *
 * @param folder for data and logs; below the checkout, because the temporary folder may be in memory, where fsync is free
 * @param size the factor for every count
 */
public record BenchmarkContext(Path folder, int runs, double size, ResultTable table) {
    public static final Path ROOT = Path.of(System.getProperty("lockstep.root"));
    public static final Path TARGET = ROOT.resolve("benchmarks/target");

    public int sized(int count) {
        return (int) Math.max(1, Math.round(count * size));
    }

    public Path newFolder(String name) throws IOException {
        return Files.createTempDirectory(folder, name + "-");
    }

    /** One measurement, which can be repeated. */
    public interface Trial {
        double run() throws Exception;
    }

    /** Makes a trial fail unless the kernel has started at least one process for each of its tasks. */
    public static Trial requiringForks(String runner, int tasks, Trial trial) {
        return () -> {
            long before = Hardware.forks();
            double figure = trial.run();
            long forks = Hardware.forks() - before;
            verify(forks >= tasks, "%s started only %s processes for %s tasks", runner, forks, tasks);
            return figure;
        };
    }

    /** Runs the trials round-robin, so that other load on the machine affects them equally. */
    public <K> Map<K, Samples> interleave(String what, Map<K, Trial> trials) throws Exception {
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

    public static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }
}
