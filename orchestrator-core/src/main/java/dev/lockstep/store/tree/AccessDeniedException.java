package dev.lockstep.store.tree;

import org.jspecify.annotations.Nullable;

/** The cluster does not accept our key, or is not protected well enough to be used. */
public final class AccessDeniedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public AccessDeniedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
