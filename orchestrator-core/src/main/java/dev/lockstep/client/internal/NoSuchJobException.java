package dev.lockstep.client.internal;

import dev.lockstep.job.Limits;
import dev.lockstep.job.RefusedException;
import dev.lockstep.job.Text;

/** No job has this id or name, or it has been deleted. */
public final class NoSuchJobException extends RefusedException {
    private static final long serialVersionUID = 1;

    public NoSuchJobException(String job) {
        super("no job has the id or name '" + Text.printable(Text.abbreviate(job, Limits.NAME_CHARACTERS)) + "'");
    }
}
