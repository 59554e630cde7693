package dev.lockstep.store;

import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.RefusedException;

/** A job's data was deleted after the record that refers to it was read. */
public final class DeletedException extends RefusedException {
    private static final long serialVersionUID = 1;

    DeletedException() {
        super("the job's data was deleted while it was being read");
    }

    @Override
    public ErrorKind kind() {
        return ErrorKind.DATA_DELETED;
    }
}
