package dev.lockstep.process.tree;

import dev.lockstep.process.os.ProcFiles;
import java.io.IOException;
import java.util.Optional;
import java.util.function.Consumer;

/** The machine's processes. */
public interface ProcessTable {
    long JVM = ProcessHandle.current().pid();

    /**
     * One process.
     *
     * @param session its process group, where sessions cannot be seen
     * @param startedAt in any unit; it tells the process from a later one with the same pid
     * @param suspended whether a signal such as STOP has suspended it
     */
    record Entry(long pid, long parent, long session, String startedAt, boolean suspended) {
        /** A container's first process cannot tell, because it also becomes the parent of every orphan. */
        boolean isStartedByThisJvm() {
            return parent == JVM && JVM != 1;
        }

        boolean isSameProcess(Entry other) {
            return pid == other.pid && startedAt.equals(other.startedAt);
        }
    }

    static ProcessTable ofThisMachine() {
        return ProcFiles.isAvailable() ? ProcTable.INSTANCE : new PsTable();
    }

    /** Hears of a launch, which is nobody's descendant. */
    default void onLaunched(long pid) {}

    /**
     * Visits live processes, among them all the descendants of a launch, even those forked during the visit.
     *
     * @param launchedAt by {@link System#nanoTime}, from before the launch
     */
    void visitSince(long leader, long launchedAt, Consumer<Entry> visitor) throws IOException;

    /** Empty for a zombie too: it does nothing more, and its parent may never reap it. */
    Optional<Entry> find(long pid) throws IOException;

    boolean bears(long pid, ProcessTag mark);
}
