package dev.lockstep.store.tree;

import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.ExpectedException;
import org.jspecify.annotations.Nullable;

/** ZooKeeper did not answer. A write may or may not have taken effect. The message names the address. */
public final class UnreachableException extends ExpectedException {
    private static final long serialVersionUID = 1;

    public UnreachableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    @Override
    public ErrorKind kind() {
        return ErrorKind.UNREACHABLE;
    }
}
