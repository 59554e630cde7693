package dev.lockstep.process.os;

import com.google.common.primitives.Longs;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How many more processes and open files the kernel's limits allow. A limit that cannot be read counts as unlimited.
 *
 * @param processes how many more processes or threads can start
 * @param processLimit the name of the tightest limit on processes
 * @param files how many more files this JVM can open
 */
public record KernelLimits(long processes, String processLimit, long files) {
    /** The descriptors that one task needs: its output pipe, a pidfd or two more pipes, and two log files. */
    public static final int FILES_PER_TASK = 5;

    /** An estimate for one task: the agent's threads for it, its shell, and a pipeline of two commands. */
    private static final int PROCESSES_PER_TASK = 5;

    /** Reserved for the agent, which needs a new thread even to handle TERM. */
    private static final int RESERVED_PROCESSES = 8;

    private static final int RESERVED_FILES = 16;
    private static final long UNLIMITED = Integer.MAX_VALUE;

    /** With at least this many processes left, the costly exact count is skipped. */
    public static final long AMPLE_PROCESSES = 10_000;

    /**
     * Measures the limits. Use it only before the first launch, since a launch briefly changes the JVM's own limits.
     */
    public static KernelLimits measure() {
        return measure(openFilesLimit());
    }

    public static KernelLimits measure(long openFilesLimit) {
        if (!ProcFiles.isAvailable()) {
            return new KernelLimits(UNLIMITED, "", UNLIMITED);
        }
        String[] open = new File("/proc/self/fd").list();
        long files = open == null ? 0 : openFilesLimit - open.length;
        // The fourth field of loadavg is "running/total" threads.
        long threads = number(ProcFiles.read("loadavg").replaceFirst("(?s).*/(\\d+) .*", "$1"), 0);
        KernelLimits tightest = new KernelLimits(UNLIMITED, "", files)
                .limitedTo(number(ProcFiles.read("sys/kernel/pid_max"), UNLIMITED) - threads, "kernel.pid_max")
                .limitedTo(number(ProcFiles.read("sys/kernel/threads-max"), UNLIMITED) - threads, "kernel.threads-max")
                .limitedTo(userProcessesLeft(threads), "ulimit -u");
        for (Path group : controlGroups()) {
            long max = number(read(group.resolve("pids.max")), UNLIMITED);
            if (max < UNLIMITED) {
                tightest = tightest.limitedTo(
                        max - number(read(group.resolve("pids.current")), 0), "its cgroup's pids.max");
            }
        }
        return tightest;
    }

    /** How many more tasks fit, by an estimate of what each needs. */
    public int tasks() {
        return (int) Math.max(0, Math.min(tasksByProcesses(), tasksByFiles()));
    }

    /** Whether so few processes are left that a running task may have been refused one. */
    public boolean isOutOfProcesses() {
        return processes < RESERVED_PROCESSES;
    }

    /** Whether the agent itself may have been refused a file. */
    public boolean isOutOfFiles() {
        return files < FILES_PER_TASK;
    }

    /** Names the resource that runs out first, and the limit to raise. */
    public String scarcest() {
        return tasksByProcesses() <= tasksByFiles() ? describeProcesses() : "open files (ulimit -n)";
    }

    public String describeProcesses() {
        return "processes (" + processLimit + ")";
    }

    /** What would be left after using this many more threads and files. */
    public KernelLimits minus(int threads, int openFiles) {
        return new KernelLimits(processes - threads, processLimit, files - openFiles);
    }

    private long tasksByProcesses() {
        return Math.floorDiv(processes - RESERVED_PROCESSES, PROCESSES_PER_TASK);
    }

    private long tasksByFiles() {
        return Math.floorDiv(files - RESERVED_FILES, FILES_PER_TASK);
    }

    private KernelLimits limitedTo(long left, String limit) {
        return left < processes ? new KernelLimits(left, limit, files) : this;
    }

    public static long openFilesLimit() {
        return softLimit("Max open files");
    }

    private static long softLimit(String name) {
        Matcher row = Pattern.compile(name + " +(\\d+)").matcher(ProcFiles.read("self/limits"));
        return row.find() ? number(row.group(1), UNLIMITED) : UNLIMITED;
    }

    /** What {@code ulimit -u} leaves. It counts the threads of all the user's processes, and does not apply to root. */
    private static long userProcessesLeft(long allThreads) {
        long limit = softLimit("Max processes");
        if (limit - allThreads >= AMPLE_PROCESSES) {
            return limit - allThreads;
        }
        try {
            Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
            String[] names = new File("/proc").list();
            if (user.equals(0) || names == null) {
                return UNLIMITED;
            }
            return limit
                    - Arrays.stream(names)
                            .filter(name -> Character.isDigit(name.charAt(0)))
                            .mapToLong(pid -> threadsOf(pid, user))
                            .sum();
        } catch (IOException e) {
            return UNLIMITED;
        }
    }

    private static long threadsOf(String pid, Object user) {
        try {
            // The folder's link count is the number of threads plus two.
            Map<String, Object> folder = Files.readAttributes(Path.of("/proc", pid, "task"), "unix:uid,nlink");
            return user.equals(folder.get("uid")) && folder.get("nlink") instanceof Integer links ? links - 2 : 0;
        } catch (IOException gone) {
            return 0;
        }
    }

    /** This JVM's cgroups for the pids controller and all their ancestors, in cgroup v1 or v2. */
    private static List<Path> controlGroups() {
        List<Path> groups = new ArrayList<>();
        Matcher line = Pattern.compile("(?m)^\\d+:(pids|):/([ -~]*)$").matcher(ProcFiles.read("self/cgroup"));
        while (line.find()) {
            Path root = Path.of("/sys/fs/cgroup", line.group(1));
            for (Path group = root.resolve(line.group(2));
                    group != null && group.startsWith(root);
                    group = group.getParent()) {
                groups.add(group);
            }
        }
        return groups;
    }

    private static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException missing) {
            return "";
        }
    }

    private static long number(String text, long otherwise) {
        Long number = Longs.tryParse(text.strip());
        return number == null ? otherwise : Math.min(number, UNLIMITED);
    }
}
