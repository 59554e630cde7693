package dev.lockstep.benchmarks.measure;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Reads facts about the machine and its processes, mostly from {@code /proc}. */
public final class Hardware {
    private static final double KIB_PER_MIB = 1024;

    private Hardware() {}

    public static String describe(Path dataFolder) throws IOException {
        return "%d cores of %s, %.0f GiB, %s %s, data on %s, Java %s."
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        field("/proc/cpuinfo", "model name").orElse(System.getProperty("os.arch")),
                        number("/proc/meminfo", "MemTotal") / KIB_PER_MIB / KIB_PER_MIB,
                        System.getProperty("os.name"),
                        System.getProperty("os.version"),
                        Files.getFileStore(dataFolder).type(),
                        System.getProperty("java.version"));
    }

    /** How many processes and threads the kernel has started. */
    public static long forks() throws IOException {
        return number("/proc/stat", "processes");
    }

    public static double residentMib(ProcessHandle process) throws IOException {
        return number("/proc/" + process.pid() + "/status", "VmRSS") / KIB_PER_MIB;
    }

    public static double cpuSeconds(ProcessHandle process) {
        return process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
    }

    private static long number(String file, String name) throws IOException {
        return Long.parseLong(field(file, name).orElseThrow().replace(" kB", ""));
    }

    private static Optional<String> field(String file, String name) throws IOException {
        return Files.readAllLines(Path.of(file)).stream()
                .filter(line -> line.startsWith(name))
                .map(line -> line.substring(name.length()).replaceFirst("^\\s*:?\\s*", ""))
                .findFirst();
    }
}
