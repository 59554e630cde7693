package dev.lockstep.connection;

import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.util.List;

/**
 * Rejects an oversized transaction before it is sent. ZooKeeper drops the connection on a request of over 1 MiB, which
 * would look like an endless outage.
 */
final class TransactionSize {
    static final int LIMIT = 900 * Limits.KIB;

    /**
     * An operation's bytes besides its path and data: a create's header and ACL, or the status in an update's reply.
     */
    private static final int WRITE_OVERHEAD = 80;

    private static final int OTHER_OVERHEAD = 20;

    private TransactionSize() {}

    static void check(String root, List<Op> operations) {
        long bytes = 0;
        for (Op operation : operations) {
            bytes += root.length() + operation.path().length();
            if (operation instanceof Op.Create create) {
                bytes += WRITE_OVERHEAD + create.data().size();
            } else if (operation instanceof Op.Update update) {
                bytes += WRITE_OVERHEAD + update.data().size();
            } else {
                bytes += OTHER_OVERHEAD;
            }
        }
        if (bytes > LIMIT) {
            throw new IllegalArgumentException("a transaction of " + Text.size(bytes) + ", starting at "
                    + operations.get(0).path() + ", is over the limit of " + Text.size(LIMIT));
        }
    }
}
