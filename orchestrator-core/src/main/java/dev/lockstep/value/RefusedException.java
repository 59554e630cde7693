package dev.lockstep.value;

/** The user asked for something that cannot be done, and nothing was changed. The message is written for them. */
public class RefusedException extends ExpectedException {
    private static final long serialVersionUID = 1;

    public RefusedException(String message) {
        super(message, null);
    }

    public RefusedException(String message, Throwable cause) {
        super(message, cause);
    }

    @Override
    public ErrorKind kind() {
        return ErrorKind.REFUSED;
    }
}
