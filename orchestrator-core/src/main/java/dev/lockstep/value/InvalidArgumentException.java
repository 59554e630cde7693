package dev.lockstep.value;

/** A refusal for a value that is wrong whatever the state of the cluster. */
public final class InvalidArgumentException extends RefusedException {
    private static final long serialVersionUID = 1;

    public InvalidArgumentException(String message) {
        super(message);
    }

    public InvalidArgumentException(String message, Throwable cause) {
        super(message, cause);
    }
}
