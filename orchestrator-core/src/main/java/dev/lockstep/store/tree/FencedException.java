package dev.lockstep.store.tree;

/** A writer's authority is gone for good: its session, its registration or its leadership has ended. */
public final class FencedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public FencedException(String message) {
        super(message);
    }
}
