package dev.lockstep.store.tree;

import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.ExpectedException;
import org.jspecify.annotations.Nullable;

/** The cluster does not accept our key, or is not protected well enough to be used. */
public final class AccessDeniedException extends ExpectedException {
    private static final long serialVersionUID = 1;

    public AccessDeniedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    @Override
    public ErrorKind kind() {
        return ErrorKind.ACCESS_DENIED;
    }
}
