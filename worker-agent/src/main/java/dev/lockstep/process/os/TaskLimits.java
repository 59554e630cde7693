package dev.lockstep.process.os;

import org.jspecify.annotations.Nullable;

/** The limits in which a task differs from the JVM that starts it: open files and OOM score. */
public final class TaskLimits {
    /** The soft limit on open files before the JVM raised it, as bin/lockstep saw it. Null if unknown or unlimited. */
    public static final @Nullable Long OPEN_FILES = Long.getLong("lockstep.openFiles");

    public static final String OOM_SCORE_FILE = "/proc/self/oom_score_adj";

    /** Makes the OOM killer weigh a task as if it held another half of all memory. */
    private static final int OOM_SCORE_STEP = 500;

    private static final int HIGHEST_OOM_SCORE = 1000;

    /** Read before any launch, since a launch changes it for a moment. */
    public static final int AGENT_OOM_SCORE = ownOomScore();

    public static final int OOM_SCORE = Math.min(AGENT_OOM_SCORE + OOM_SCORE_STEP, HIGHEST_OOM_SCORE);

    private TaskLimits() {}

    private static int ownOomScore() {
        String score = ProcFiles.read("self/oom_score_adj").strip();
        return score.isEmpty() ? 0 : Integer.parseInt(score);
    }

    /** A line of bash that restores the limit on open files. */
    public static String openFilesCommand() {
        return OPEN_FILES == null ? "" : "ulimit -S -n " + OPEN_FILES + " 2>/dev/null\n";
    }
}
