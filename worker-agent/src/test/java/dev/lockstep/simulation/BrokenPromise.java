package dev.lockstep.simulation;

import java.util.function.Supplier;

/** A check has failed. It is named for the promise, as numbered in the manual. */
final class BrokenPromise extends AssertionError {
    private static final long serialVersionUID = 1;

    BrokenPromise(int promise, String how) {
        super("promise " + promise + " is broken: " + how);
    }

    static void require(boolean kept, int promise, Supplier<String> how) {
        if (!kept) {
            throw new BrokenPromise(promise, how.get());
        }
    }
}
