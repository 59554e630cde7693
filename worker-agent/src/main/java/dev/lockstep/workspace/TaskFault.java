package dev.lockstep.workspace;

/** An attempt cannot succeed, by the fault of its job and not of the worker. The message is the failure's reason. */
public final class TaskFault extends Exception {
    private static final long serialVersionUID = 1;

    public TaskFault(String reason) {
        super(reason);
    }
}
