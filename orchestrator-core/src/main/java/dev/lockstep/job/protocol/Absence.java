package dev.lockstep.job.protocol;

/**
 * A registration whose session has ended, and whose mailbox is still there. Its worker may return to it, which raises the
 * mailbox's version.
 *
 * @param version of the mailbox, as it was read before the session was seen to have ended
 *
 */
public record Absence(String registration, int version, MailboxOwner owner) {
    /** Whether its processes are known to be dead, so that no grace is waited for and it cannot return. */
    public boolean dead() {
        return owner.end() != null;
    }
}
