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
 * How much is left of what the kernel limits and each task needs. Where a limit cannot be seen, there is plenty.
 *
 * @param processes how many more processes or threads can start
 * @param processLimit names the limit that leaves the fewest
 * @param files how many more files this JVM can open
 */
public record KernelLimits(long processes, String processLimit, long files) {
    /** Its output, its pidfd or two more pipes, and two files of its log. */
    public static final int FILES_PER_TASK = 5;

    /** The agent's threads for it, its shell, and a pipeline of two. */
    private static final int PROCESSES_PER_TASK = 5;

    /** Left to the agent, which needs a new thread even to hear a TERM. */
    private static final int SPARE_PROCESSES = 8;

    private static final int SPARE_FILES = 16;
    private static final long PLENTY = Integer.MAX_VALUE;

    /** With this many left, the exact number is not worth finding out. */
    public static final long AMPLE_PROCESSES = 10_000;

    /** For a JVM that has started no task yet. */
    public static KernelLimits measure() {
        return measure(openFilesLimit());
    }

    public static KernelLimits measure(long openFilesLimit) {
        if (!ProcFiles.isAvailable()) {
            return new KernelLimits(PLENTY, "", PLENTY);
        }
        String[] open = new File("/proc/self/fd").list();
        long files = open == null ? 0 : openFilesLimit - open.length;
        // The fourth field is "running/all".
        long threads = number(ProcFiles.read("loadavg").replaceFirst("(?s).*/(\\d+) .*", "$1"), 0);
        KernelLimits least = new KernelLimits(PLENTY, "", files)
                .within(number(ProcFiles.read("sys/kernel/pid_max"), PLENTY) - threads, "kernel.pid_max")
                .within(number(ProcFiles.read("sys/kernel/threads-max"), PLENTY) - threads, "kernel.threads-max")
                .within(leftToUser(threads), "ulimit -u");
        for (Path group : controlGroups()) {
            long most = number(read(group.resolve("pids.max")), PLENTY);
            if (most < PLENTY) {
                least = least.within(most - number(read(group.resolve("pids.current")), 0), "its cgroup's pids.max");
            }
        }
        return least;
    }

    /** How many more tasks fit, at a guess of what each needs. */
    public int tasks() {
        return (int) Math.max(0, Math.min(tasksByProcesses(), tasksByFiles()));
    }

    /** Whether so few processes are left that a running task may have been refused one. */
    public boolean isOutOfProcesses() {
        return processes < SPARE_PROCESSES;
    }

    /** Whether the agent itself may have been refused a file. */
    public boolean isOutOfFiles() {
        return files < FILES_PER_TASK;
    }

    /** What runs out first, and the limit to raise. */
    public String scarcest() {
        return tasksByProcesses() <= tasksByFiles() ? describeProcesses() : "open files (ulimit -n)";
    }

    public String describeProcesses() {
        return "processes (" + processLimit + ")";
    }

    /** What would be left after so many more threads and files. */
    public KernelLimits less(int threads, int openFiles) {
        return new KernelLimits(processes - threads, processLimit, files - openFiles);
    }

    private long tasksByProcesses() {
        return Math.floorDiv(processes - SPARE_PROCESSES, PROCESSES_PER_TASK);
    }

    private long tasksByFiles() {
        return Math.floorDiv(files - SPARE_FILES, FILES_PER_TASK);
    }

    private KernelLimits within(long left, String limit) {
        return left < processes ? new KernelLimits(left, limit, files) : this;
    }

    public static long openFilesLimit() {
        return softLimit("Max open files");
    }

    private static long softLimit(String name) {
        Matcher row = Pattern.compile(name + " +(\\d+)").matcher(ProcFiles.read("self/limits"));
        return row.find() ? number(row.group(1), PLENTY) : PLENTY;
    }

    /** The limit counts the threads of all the user's processes, and does not bind root. */
    private static long leftToUser(long allThreads) {
        long limit = softLimit("Max processes");
        if (limit - allThreads >= AMPLE_PROCESSES) {
            return limit - allThreads;
        }
        try {
            Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
            String[] names = new File("/proc").list();
            if (user.equals(0) || names == null) {
                return PLENTY;
            }
            return limit
                    - Arrays.stream(names)
                            .filter(name -> Character.isDigit(name.charAt(0)))
                            .mapToLong(pid -> threadsOf(pid, user))
                            .sum();
        } catch (IOException e) {
            return PLENTY;
        }
    }

    private static long threadsOf(String pid, Object user) {
        try {
            // The folder has a link for each thread, and two more.
            Map<String, Object> folder = Files.readAttributes(Path.of("/proc", pid, "task"), "unix:uid,nlink");
            return user.equals(folder.get("uid")) && folder.get("nlink") instanceof Integer links ? links - 2 : 0;
        } catch (IOException gone) {
            return 0;
        }
    }

    /** This JVM's groups of the pids controller and all above them, in cgroup v1 or v2. */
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
        return number == null ? otherwise : Math.min(number, PLENTY);
    }
}
