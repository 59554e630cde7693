package dev.lockstep.client;

/** A call of {@link LockstepClient} could not be carried out. The message is written for people. */
public final class LockstepException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** What went wrong. */
    public enum Kind {
        /** A wrong job file, parameter, key file or state. Nothing was changed. */
        REFUSED,
        /** No job has that id or name. */
        NO_SUCH_JOB,
        /** ZooKeeper did not answer. A change may or may not have taken effect. */
        UNREACHABLE,
        /** The cluster does not accept the key. */
        ACCESS_DENIED
    }

    private final Kind kind;

    LockstepException(Kind kind, RuntimeException cause) {
        super(cause.getMessage(), cause);
        this.kind = kind;
    }

    /** The kind of failure, for callers that react to some kinds and not to others. */
    public Kind kind() {
        return kind;
    }
}
