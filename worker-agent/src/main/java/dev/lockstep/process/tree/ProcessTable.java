package dev.lockstep.process.tree;

import dev.lockstep.process.os.ProcFiles;
import java.io.IOException;
import java.util.Collection;
import java.util.Optional;
import java.util.function.Consumer;

/** Lists and inspects the machine's processes. */
public interface ProcessTable {
    long JVM = ProcessHandle.current().pid();

    /**
     * One process.
     *
     * @param session its session id, or its process group on systems that do not show sessions
     * @param startedAt its start time in any format, which distinguishes it from a later process with the same pid
     * @param suspended whether a signal such as STOP has suspended it
     * @param cpuMillis its own and, on Linux, that of the children that it has waited for
     */
    record Entry(long pid, long parent, long session, String startedAt, boolean suspended, long cpuMillis) {
        /** Always false if this JVM is pid 1, as in a container, because it is then also the parent of every orphan. */
        boolean isStartedByThisJvm() {
            return parent == JVM && JVM != 1;
        }

        boolean isSameProcess(Entry other) {
            return pid == other.pid && startedAt.equals(other.startedAt);
        }
    }

    static ProcessTable ofThisMachine() {
        return ProcFiles.isAvailable() ? ProcFsTable.INSTANCE : new PsTable();
    }

    /** Records a new root process, so that searches for other launches' descendants can skip it. */
    default void onLaunched(long pid) {}

    /**
     * Visits a set of live processes that includes all descendants of a root process, even those forked during the
     * visit.
     *
     * @param launchedAt a reading of {@link System#nanoTime} from before the launch
     */
    void visitSince(long rootPid, long launchedAt, Consumer<Entry> visitor) throws IOException;

    /**
     * Like {@link #visitSince}, but cheap enough to repeat throughout a long task. It may miss the newest processes, and
     * visit some that have ended.
     */
    void visitLately(long rootPid, long launchedAt, Consumer<Entry> visitor) throws IOException;

    /** Like {@link #find}, but it may give an earlier state where the current one is costly to learn. */
    default Optional<Entry> findLately(long pid) throws IOException {
        return find(pid);
    }

    /** Whether a process may have lost its parent, so that only its tag can show where it belongs. */
    boolean mayBeOrphan(Entry process);

    /**
     * The most memory, in KiB, that these processes are known to have held at once.
     *
     * @param knownKib an earlier result, which is returned unless they have passed it
     */
    long peakKib(Collection<Entry> processes, long knownKib) throws IOException;

    /** Finds a live process. A zombie counts as ended, since it runs no code and its parent may never reap it. */
    Optional<Entry> find(long pid) throws IOException;

    boolean hasTag(long pid, ProcessTag tag);
}
