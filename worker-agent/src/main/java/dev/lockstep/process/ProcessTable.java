package dev.lockstep.process;

import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** The machine's processes. */
interface ProcessTable {
    /**
     * One process.
     *
     * @param session its process group, where sessions cannot be seen
     * @param startedAt in any unit; it tells the process from a later one with the same pid
     */
    record Entry(long pid, long parent, long session, String startedAt) {
        boolean isSameProcess(Entry other) {
            return pid == other.pid && startedAt.equals(other.startedAt);
        }
    }

    static ProcessTable ofThisMachine() {
        return ProcTable.isAvailable() ? ProcTable.INSTANCE : new PsTable();
    }

    /** Hears of a launch, which is nobody's descendant. */
    default void onLaunched(long pid) {}

    /**
     * Live processes, among them all the descendants of a launch.
     *
     * @param launchedAt by {@link System#nanoTime}, from before the launch
     */
    List<Entry> since(long leader, long launchedAt) throws IOException;

    /** Empty for a zombie too: it does nothing more, and its parent may never reap it. */
    Optional<Entry> find(long pid) throws IOException;

    boolean bears(long pid, Mark mark);
}
