package dev.lockstep.client.internal;

import dev.lockstep.coordination.Deadline;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Inbox;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Tree;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Waits for a drained worker to have no tasks. */
public final class EmptyWorker {
    /** No job has this number, so a request about it is answered and changes nothing, by a coordinator of any format. */
    private static final long NO_JOB = 0;

    private EmptyWorker() {}

    /** Returns false at the deadline. A worker that is not registered is empty, since its tasks end with its lease. */
    public static boolean await(Tree tree, String name, Deadline deadline) throws InterruptedException {
        WorkerInfo worker = new Workers(tree).find(name).orElse(null);
        if (worker == null) {
            return true;
        }
        // Until the coordinator has read the drain it may make another offer. It reads changes in order, so it has by
        // the time that it answers a later request. A new coordinator reads everything first.
        String request = new Inbox(tree)
                .send(new Request.Pause(NO_JOB), UUID.randomUUID().toString());
        String mailbox = Mailboxes.path(worker.registration());
        try (WatchedValue<Boolean> empty = new WatchedValue<>(
                tree,
                List.of(request, Layout.ELECTION, mailbox, Workers.lease(worker.registration())),
                () -> (tree.read(request).isEmpty()
                                || tree.children(Layout.ELECTION).isEmpty())
                        && (!hasOffers(tree, mailbox)
                                || tree.read(Workers.lease(worker.registration()))
                                        .isEmpty()))) {
            return empty.until(Boolean::booleanValue, Duration.ofNanos(deadline.remainingNanos()));
        }
    }

    private static boolean hasOffers(Tree tree, String mailbox) {
        return Layout.below(mailbox, tree.children(mailbox)).stream()
                .anyMatch(path -> Mailboxes.parse(path) instanceof Mailboxes.Offered);
    }
}
