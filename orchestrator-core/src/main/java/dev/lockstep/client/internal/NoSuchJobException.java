package dev.lockstep.client.internal;

import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;

/** No job has this id or name, or it has been deleted. */
public final class NoSuchJobException extends RefusedException {
    private static final long serialVersionUID = 1;

    public NoSuchJobException(String job) {
        super("no job has the id or name '" + Text.printable(Text.abbreviate(job, Limits.NAME_CHARACTERS)) + "'");
    }

    @Override
    public ErrorKind kind() {
        return ErrorKind.NO_SUCH_JOB;
    }
}
