package dev.lockstep.coordinator;

import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Limits;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Operations that are committed together, and the job that each is for, so that a failure can be traced to a job. */
final class Transaction {
    /** With its paths, a transaction of this much data is still within what {@code Tree} takes. */
    private static final int MOST_BYTES = 850 * Limits.KIB;

    private static final int OPERATION_BYTES = 100;

    private final List<Op> operations = new ArrayList<>();
    private final Map<String, Long> jobByPath = new HashMap<>();
    private final Map<Long, Long> bytesByJob = new HashMap<>();
    private long bytes;

    void add(long job, Op... added) {
        add(job, List.of(added));
    }

    void add(long job, List<Op> added) {
        for (Op operation : added) {
            addShared(operation);
            jobByPath.put(operation.path(), job);
            bytesByJob.merge(job, sizeOf(operation), Long::sum);
        }
    }

    /** Adds an operation that is no single job's. */
    void addShared(Op operation) {
        operations.add(operation);
        bytes += sizeOf(operation);
    }

    private static long sizeOf(Op operation) {
        long data = operation instanceof Op.Create create
                ? create.data().size()
                : operation instanceof Op.Update update ? update.data().size() : 0;
        return OPERATION_BYTES + operation.path().length() + data;
    }

    List<Op> operations() {
        return operations;
    }

    Optional<Long> jobOf(String path) {
        return Optional.ofNullable(jobByPath.get(path));
    }

    /** The job with the largest share, if the whole is too large to be sent. */
    Optional<Long> oversizedJob() {
        return bytes <= MOST_BYTES
                ? Optional.empty()
                : bytesByJob.entrySet().stream()
                        .max(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey);
    }

    long bytes() {
        return bytes;
    }
}
