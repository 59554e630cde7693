package dev.lockstep.value;

import org.jspecify.annotations.Nullable;

/** A failure that is not a bug. It states its kind, and its message is written for users. */
public abstract class ExpectedException extends RuntimeException {
    private static final long serialVersionUID = 1;

    protected ExpectedException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    public abstract ErrorKind kind();
}
