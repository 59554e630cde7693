package dev.lockstep.benchmarks.runner;

import java.util.List;

/** Lockstep or a peer, started and ready to run commands on {@link Workload#SLOTS} slots. */
public interface Runner extends AutoCloseable {
    /** Returns the seconds from submit to finish, and throws unless every task is reported to have succeeded. */
    double run(Workload work) throws Exception;

    /** Its name and version. */
    String version();

    /** Its long-running worker processes, if it has any. */
    default List<ProcessHandle> workers() {
        return List.of();
    }

    @Override
    default void close() {}
}
