package dev.lockstep.workspace;

/** An attempt fails because of its job, not because of the worker. The message is the reason shown to the user. */
public final class TaskFailureException extends Exception {
    private static final long serialVersionUID = 1;

    public TaskFailureException(String reason) {
        super(reason);
    }
}
