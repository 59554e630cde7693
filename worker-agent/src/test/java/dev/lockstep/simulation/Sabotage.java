package dev.lockstep.simulation;

import dev.lockstep.connection.MemoryStore;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Op;
import java.util.List;
import java.util.stream.Stream;

/** Safeguards that can be taken out of transactions on their way to the store, to show that the checker notices. */
enum Sabotage {
    NONE,
    NO_LEADER_FENCE,
    NO_WORKER_FENCE,
    NO_BARRIER_CHECK;

    List<Op> apply(List<Op> operations, MemoryStore store) {
        return this == NONE
                ? operations
                : operations.stream()
                        .flatMap(operation -> replace(operation, store))
                        .toList();
    }

    private Stream<Op> replace(Op operation, MemoryStore store) {
        String path = operation.path();
        if (this == NO_LEADER_FENCE
                && (path.equals(Layout.EPOCH) || (operation instanceof Op.Check && path.startsWith(Layout.ELECTION)))) {
            return Stream.of();
        }
        if (this == NO_WORKER_FENCE && operation instanceof Op.Update && path.startsWith(Layout.LEASES)) {
            return Stream.of();
        }
        if (this == NO_BARRIER_CHECK
                && operation instanceof Op.Delete
                && Layout.parent(path).equals(Layout.BARRIERS)) {
            return Stream.concat(
                    Layout.below(path, store.children(path)).stream().map(Op::delete), Stream.of(operation));
        }
        boolean checksMember = operation instanceof Op.Check && path.startsWith(Layout.BARRIERS);
        return this == NO_BARRIER_CHECK && checksMember ? Stream.of() : Stream.of(operation);
    }
}
