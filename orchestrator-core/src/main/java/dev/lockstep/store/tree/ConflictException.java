package dev.lockstep.store.tree;

/** A transaction was rejected whole, because one of its operations met another state than it expected. */
public final class ConflictException extends Exception {
    private static final long serialVersionUID = 1;

    /** What the operation met. */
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
