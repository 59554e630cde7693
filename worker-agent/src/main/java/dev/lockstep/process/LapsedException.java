package dev.lockstep.process;

/** Nothing was started, because the supervisor holds no lease. */
public final class LapsedException extends Exception {
    LapsedException() {
        super("the lease has lapsed");
    }
}
