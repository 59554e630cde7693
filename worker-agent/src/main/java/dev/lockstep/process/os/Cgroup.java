package dev.lockstep.process.os;

import com.google.common.collect.Lists;
import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.value.FileErrors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The cgroup of one attempt. The attempt may make others below it. */
public final class Cgroup {
    private static final Logger LOG = LoggerFactory.getLogger(Cgroup.class);
    private static final int CPU_PERIOD_MICROS = 100_000;

    private final Path folder;

    private Cgroup(Path folder) {
        this.folder = folder;
    }

    static Cgroup create(Path folder, ResourceLimits limits, boolean hasCpu) throws IOException {
        Cgroup cgroup = new Cgroup(Files.createDirectory(folder));
        try {
            if (limits.memoryBytes() > 0) {
                cgroup.write("memory.max", Long.toString(limits.memoryBytes()));
                cgroup.write("memory.oom.group", "1");
                if (Files.exists(folder.resolve("memory.swap.max"))) {
                    cgroup.write("memory.swap.max", "0");
                }
            }
            if (limits.cpuPercent() > 0 && hasCpu) {
                cgroup.write(
                        "cpu.max", (long) limits.cpuPercent() * (CPU_PERIOD_MICROS / 100) + " " + CPU_PERIOD_MICROS);
            }
            return cgroup;
        } catch (IOException e) {
            cgroup.delete();
            throw e;
        }
    }

    /** The file to which a process writes its pid to enter. */
    public Path entrance() {
        return folder.resolve("cgroup.procs");
    }

    public List<Long> pids() throws IOException {
        List<Long> pids = new ArrayList<>();
        for (Path group : withDescendants()) {
            Files.readAllLines(group.resolve("cgroup.procs")).forEach(pid -> pids.add(Long.valueOf(pid)));
        }
        return pids;
    }

    /** Kills all its processes at once. Linux has that from 5.14 on; before, the caller's signals do it. */
    public void kill() {
        try {
            write("cgroup.kill", "1");
        } catch (IOException e) {
            LOG.debug("Cannot kill {}", folder, e);
        }
    }

    public long cpuMillis() {
        return count("cpu.stat", "usage_usec") / 1_000;
    }

    /** Whether the kernel killed a process for this limit, and not for the host's lack of memory. */
    public boolean ranOutOfMemory() {
        return count("memory.events", "oom") > 0 && count("memory.events", "oom_kill") > 0;
    }

    /** Its processes must have ended. */
    public void delete() {
        try {
            for (Path group : Lists.reverse(withDescendants())) {
                Files.delete(group);
            }
        } catch (IOException e) {
            LOG.warn("Cannot delete a task's cgroup: {}", FileErrors.describe(e));
        }
    }

    private List<Path> withDescendants() throws IOException {
        try (Stream<Path> groups =
                Files.find(folder, Integer.MAX_VALUE, (path, attributes) -> attributes.isDirectory())) {
            return groups.toList();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }

    private long count(String file, String name) {
        try {
            return Files.readAllLines(folder.resolve(file)).stream()
                    .filter(line -> line.startsWith(name + " "))
                    .mapToLong(line -> Long.parseLong(line.substring(name.length() + 1)))
                    .sum();
        } catch (IOException e) {
            LOG.debug("Cannot read {} of {}", file, folder, e);
            return 0;
        }
    }

    private void write(String file, String value) throws IOException {
        Files.writeString(folder.resolve(file), value, StandardOpenOption.WRITE);
    }
}
