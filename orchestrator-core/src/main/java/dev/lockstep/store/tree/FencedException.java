package dev.lockstep.store.tree;

import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.ExpectedException;

/** The caller may no longer write, because its session, its registration or its leadership has ended for good. */
public final class FencedException extends ExpectedException {
    private static final long serialVersionUID = 1;

    public FencedException(String message) {
        super(message, null);
    }

    @Override
    public ErrorKind kind() {
        return ErrorKind.FENCED;
    }
}
