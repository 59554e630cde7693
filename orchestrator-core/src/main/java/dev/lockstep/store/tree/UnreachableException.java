package dev.lockstep.store.tree;

import org.jspecify.annotations.Nullable;

/** ZooKeeper did not answer. A write may or may not have taken effect. The message names the address. */
public final class UnreachableException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public UnreachableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
