package dev.lockstep.store.tree;

/** A whole transaction was rejected, because a node was not in the state that one of its operations expected. */
public final class ConflictException extends Exception {
    private static final long serialVersionUID = 1;

    /** Why the operation failed. */
    public enum Reason {
        NO_NODE,
        NODE_EXISTS,
        BAD_VERSION,
        NOT_EMPTY
    }

    private final String path;
    private final Reason reason;

    public ConflictException(String path, Reason reason) {
        super(reason + " at " + path);
        this.path = path;
        this.reason = reason;
    }

    /** The path of the first operation that failed. */
    public String path() {
        return path;
    }

    public Reason reason() {
        return reason;
    }
}
