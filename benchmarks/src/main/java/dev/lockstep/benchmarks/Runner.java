package dev.lockstep.benchmarks;

import java.util.List;

/** Something that runs commands on {@link Workload#SLOTS} slots, and is ready to. */
interface Runner extends AutoCloseable {
    /** Returns the seconds from submit to finish, and throws unless it was told that every task succeeded. */
    double run(Workload work) throws Exception;

    /** Its name and version. */
    String version();

    /** The processes that stay to run tasks. */
    default List<ProcessHandle> workers() {
        return List.of();
    }

    @Override
    default void close() {}
}
