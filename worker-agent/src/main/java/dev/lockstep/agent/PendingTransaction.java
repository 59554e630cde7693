package dev.lockstep.agent;

import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/** A worker's next transaction. Its state changes only when that has committed, so a rejected one is just dropped. */
final class PendingTransaction {
    private static final int FULL_BYTES = 96 * Limits.KIB;

    private final List<Op> operations = new ArrayList<>();
    private final List<LongConsumer> effects = new ArrayList<>();
    private int bytes;

    void add(Op operation) {
        operations.add(operation);
        bytes += 150 + (operation instanceof Op.Update update ? update.data().size() : 0);
    }

    /** {@code effect} is given the time of the commit. */
    void add(Op operation, LongConsumer effect) {
        add(operation);
        effects.add(effect);
    }

    void whenCommitted(LongConsumer effect) {
        effects.add(effect);
    }

    /** Counts content that is about to be added. */
    void weigh(int contentBytes) {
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
