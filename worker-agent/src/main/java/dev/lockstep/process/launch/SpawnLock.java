package dev.lockstep.process.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Splitter;
import dev.lockstep.process.os.TaskLimits;
import dev.lockstep.process.tree.ProcessTag;
import dev.lockstep.value.Bytes;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Gives a new process its tag, its open-file limit and its OOM score from its first instruction. {@code posix_spawn}
 * cannot set these, and setting them afterwards would miss whatever the process has forked by then. So the JVM applies
 * them to itself during the spawn, one launch at a time, and the process inherits them.
 *
 * <p>{@code posix_spawn} returns only when the program is loaded, which may never happen on a hung file system. The
 * next launch may therefore take over the lock as soon as the holder's process exists, so that programs still load
 * concurrently.
 */
final class SpawnLock {
    /** Limits belong to the whole JVM, however many supervisors it has. */
    static final SpawnLock INSTANCE = new SpawnLock();

    private static final long RECHECK_NANOS = 50_000;
    private static final byte[] TASK_SCORE = ascii(TaskLimits.OOM_SCORE);
    private static final byte[] AGENT_SCORE = ascii(TaskLimits.AGENT_OOM_SCORE);
    private static final ThreadLocal<Bytes> CHILDREN_FILE =
            ThreadLocal.withInitial(() -> Bytes.of("/proc/self/task/" + Libc.gettid() + "/children\0"));

    /** The descriptor of this JVM's OOM score file; negative if the score cannot be changed. */
    private final int scoreFile = Libc.open(ascii(TaskLimits.OOM_SCORE_FILE + "\0"), Libc.O_WRONLY | Libc.O_CLOEXEC, 0);

    private final long[] ownLocks = limit(0, Libc.RLIMIT_LOCKS);
    private final byte[] buffer = new byte[4096];
    private @Nullable Holder holder;

    /** The JVM's original open-file limit while it is lowered, and otherwise null. */
    private long @Nullable [] ownOpenFiles;

    /**
     * A launch that holds the lock.
     *
     * @param tagged false if a hard limit prevented setting the tag's file-lock limit
     */
    record Holder(Bytes childrenFile, long limit, boolean tagged) {}

    private SpawnLock() {}

    /**
     * Waits for the lock, and applies a task's limits to this JVM.
     *
     * @param lowerOpenFiles whether the JVM has few enough files open to work briefly under a task's limit
     */
    Holder acquire(ProcessTag tag, boolean lowerOpenFiles) {
        Bytes childrenFile = CHILDREN_FILE.get();
        while (true) {
            synchronized (this) {
                if (holder == null || hasSpawned(holder)) {
                    if (holder == null) {
                        setScore(TASK_SCORE);
                    }
                    if (lowerOpenFiles) {
                        lowerOpenFiles();
                    } else {
                        restoreOpenFiles();
                    }
                    holder = new Holder(childrenFile, tag.limit(), set(Libc.RLIMIT_LOCKS, tag.limit(), ownLocks[1]));
                    return holder;
                }
            }
            LockSupport.parkNanos(RECHECK_NANOS);
        }
    }

    /**
     * Restores the JVM's limits, unless another launch has taken over the lock. Each spawn needs its own acquisition.
     */
    @SuppressWarnings("ReferenceEquality")
    synchronized void release(Holder released) {
        if (holder == released) {
            holder = null;
            set(Libc.RLIMIT_LOCKS, ownLocks[0], ownLocks[1]);
            restoreOpenFiles();
            setScore(AGENT_SCORE);
        }
    }

    /** Whether the holder's process exists. /proc lists it as a child only after it has inherited the limits. */
    private boolean hasSpawned(Holder launch) {
        int file = Libc.open(launch.childrenFile().array(), Libc.O_CLOEXEC, 0);
        if (file < 0) {
            return false;
        }
        int length = (int) Math.max(0, Libc.read(file, buffer, buffer.length));
        Libc.close(file);
        for (String child : Splitter.on(' ').omitEmptyStrings().split(new String(buffer, 0, length, ISO_8859_1))) {
            if (limit(Integer.parseInt(child), Libc.RLIMIT_LOCKS)[0] == launch.limit()) {
                return true;
            }
        }
        return false;
    }

    private void lowerOpenFiles() {
        Long wanted = TaskLimits.OPEN_FILES;
        if (wanted != null && ownOpenFiles == null) {
            // Read each time, because an administrator can change it with prlimit.
            long[] own = limit(0, Libc.RLIMIT_NOFILE);
            if (own[0] > wanted && set(Libc.RLIMIT_NOFILE, wanted, own[1])) {
                ownOpenFiles = own;
            }
        }
    }

    private void restoreOpenFiles() {
        if (ownOpenFiles != null) {
            set(Libc.RLIMIT_NOFILE, ownOpenFiles[0], ownOpenFiles[1]);
            ownOpenFiles = null;
        }
    }

    private void setScore(byte[] score) {
        if (scoreFile >= 0) {
            Libc.write(scoreFile, score, score.length);
        }
    }

    /** The JVM's own soft limit on open files, even while a launch has lowered it. */
    synchronized long openFilesLimit() {
        return ownOpenFiles == null ? limit(0, Libc.RLIMIT_NOFILE)[0] : ownOpenFiles[0];
    }

    /** The soft and the hard limit, or zeros if the process has ended. Pid 0 means this process. */
    private static long[] limit(int pid, int resource) {
        long[] limit = new long[2];
        Libc.prlimit(pid, resource, null, limit);
        return limit;
    }

    private static boolean set(int resource, long soft, long hard) {
        return Libc.prlimit(0, resource, new long[] {soft, hard}, null) == 0;
    }

    private static byte[] ascii(Object text) {
        return text.toString().getBytes(ISO_8859_1);
    }
}
