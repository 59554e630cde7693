package dev.lockstep.worker;

import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * A worker's next transaction, with the changes to make to the worker's state once it has committed. Nothing changes
 * before that, so a rejected transaction can simply be dropped.
 */
final class PendingTransaction {
    private static final int FULL_BYTES = 96 * Limits.KIB;
    private static final int OPERATION_OVERHEAD_BYTES = 150;

    private final List<Op> operations = new ArrayList<>();
    private final List<LongConsumer> effects = new ArrayList<>();
    private int bytes;

    void add(Op operation) {
        operations.add(operation);
        bytes += OPERATION_OVERHEAD_BYTES
                + (operation instanceof Op.Update update ? update.data().size() : 0);
    }

    /** Adds an operation, and a state change that is given the time of the commit. */
    void add(Op operation, LongConsumer effect) {
        add(operation);
        effects.add(effect);
    }

    void whenCommitted(LongConsumer effect) {
        effects.add(effect);
    }

    /** Counts the size of content that will be added later, so that {@link #isFull} includes it. */
    void countBytes(int contentBytes) {
        bytes += contentBytes;
    }

    boolean isFull() {
        return bytes >= FULL_BYTES;
    }

    List<Op> operations() {
        return operations;
    }

    void onCommitted(long now) {
        effects.forEach(effect -> effect.accept(now));
    }
}
