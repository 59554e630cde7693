package dev.lockstep.store.tree;

import dev.lockstep.value.Bytes;
import java.util.ArrayList;
import java.util.List;

/**
 * Commits transactions, one at a time, for as long as a {@link Fence} holds, and always finds out whether they took
 * effect. Each one raises the version of the fence's counter. So a transaction whose reply was lost can be sent again:
 * it commits at most once, and if the counter has moved on, the first try did.
 */
public final class FencedWriter {
    private final Tree tree;
    private final Fence fence;
    private int version;

    public FencedWriter(Tree tree, Fence fence, int version) {
        this.tree = tree;
        this.fence = fence;
        this.version = version;
    }

    /**
     * Commits the operations.
     *
     * @throws ConflictException if they were rejected
     * @throws UnreachableException if that is not known; the next call must then be for the same operations
     * @throws FencedException if the fence's guard node is gone
     */
    public void commit(List<Op> operations) throws ConflictException {
        List<Op> fenced = new ArrayList<>(operations.size() + 2);
        if (!fence.guard().equals(fence.counter())) {
            fenced.add(Op.exists(fence.guard()));
        }
        fenced.add(new Op.Update(fence.counter(), Bytes.EMPTY, version));
        fenced.addAll(operations);
        try {
            tree.commit(fenced);
        } catch (ConflictException e) {
            if (e.path().equals(fence.guard()) && e.reason() == ConflictException.Reason.NO_NODE) {
                throw new FencedException(fence.guard() + " is gone");
            }
            boolean firstTryCommitted = e.path().equals(fence.counter());
            if (!firstTryCommitted) {
                throw e;
            }
        }
        version++;
    }
}
