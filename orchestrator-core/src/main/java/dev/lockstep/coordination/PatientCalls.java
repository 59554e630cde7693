package dev.lockstep.coordination;

import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.time.Duration;
import java.util.List;

/** Calls to the store by those who would rather wait out a disconnect than lose their place. */
final class PatientCalls {
    private static final Duration PAUSE = Duration.ofMillis(200);

    /** Something that is safe to do again after an unclear reply. */
    interface Repeatable<T> {
        T call() throws InterruptedException;
    }

    private PatientCalls() {}

    /** Repeats a call until it is answered. The deadline ends that, and so does the loss of the session. */
    static <T> T throughOutages(Deadline deadline, Repeatable<T> call) throws InterruptedException {
        while (true) {
            try {
                return call.call();
            } catch (UnreachableException e) {
                if (deadline.hasPassed()) {
                    throw e;
                }
                Thread.sleep(PAUSE.toMillis());
            }
        }
    }

    /** Returns whether the transaction was applied, rather than rejected. */
    static boolean commit(Tree tree, List<Op> operations) {
        try {
            tree.commit(operations);
            return true;
        } catch (ConflictException e) {
            return false;
        }
    }

    static boolean commit(Tree tree, Op... operations) {
        return commit(tree, List.of(operations));
    }
}
