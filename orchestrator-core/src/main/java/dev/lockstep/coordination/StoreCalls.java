package dev.lockstep.coordination;

import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.time.Duration;
import java.util.List;

/** Helpers for the calls that locks, gates and barriers make to the store. */
final class StoreCalls {
    private static final Duration PAUSE = Duration.ofMillis(200);

    /** A call that is safe to repeat when it is unknown whether it took effect. */
    interface Repeatable<T> {
        T call() throws InterruptedException;
    }

    private StoreCalls() {}

    /** Repeats a call while ZooKeeper is unreachable. It throws once the deadline has passed or the session is lost. */
    static <T> T retryUntil(Deadline deadline, Repeatable<T> call) throws InterruptedException {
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
    static boolean tryCommit(Tree tree, List<Op> operations) {
        try {
            tree.commit(operations);
            return true;
        } catch (ConflictException e) {
            return false;
        }
    }

    static boolean tryCommit(Tree tree, Op... operations) {
        return tryCommit(tree, List.of(operations));
    }
}
