package dev.lockstep.job.protocol;

import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * The data of a mailbox: whose it is, which outlasts the worker's session.
 *
 * @param name empty for a worker of format 1 or of a local run, whose going is not recorded
 * @param end set once its processes are known to be dead
 */
@Withers
public record MailboxOwner(
        String name, String host, @Nullable End end) implements MailboxOwnerBuilder.With {
    public static final MailboxOwner UNNAMED = new MailboxOwner("", "", null);

    /** Who knows that its processes are dead. */
    public enum End {
        /** Its agent, which was stopped. */
        STOPPED,
        /** Its agent, under a later registration. */
        REGISTERED_AGAIN,
        /** An operator. */
        DECLARED_LOST
    }

    public static MailboxOwner of(WorkerInfo worker) {
        return worker.logUrl() == null ? UNNAMED : new MailboxOwner(worker.name(), worker.host(), null);
    }
}
