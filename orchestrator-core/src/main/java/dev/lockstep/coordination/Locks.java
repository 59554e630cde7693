package dev.lockstep.coordination;

import dev.lockstep.store.Layout;
import dev.lockstep.store.LockTicket;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/**
 * Fair exclusive locks for scripts, which share each queue with the phases that use the lock. A script's ticket is
 * ephemeral, so the tree must belong to a pinned session. Closing that session releases the lock, or leaves its queue.
 */
public final class Locks {
    /** A lock that is held, and those who wait for it, next first. */
    public record Held(String name, String holder, List<String> waiters) {}

    private final Tree tree;

    public Locks(Tree tree) {
        this.tree = tree;
    }

    /**
     * Joins a lock's queue.
     *
     * @param who a description of the requester, shown to users
     */
    public LockTicket request(String name, String who, Deadline deadline) throws InterruptedException {
        String owner = UUID.randomUUID().toString();
        Op request = LockTicket.request(NodeNames.check("lock", name), owner, who, Op.Mode.EPHEMERAL_SEQUENTIAL);
        AtomicBoolean sent = new AtomicBoolean();
        return StoreCalls.retryUntil(deadline, () -> {
            if (!sent.getAndSet(true) || !wasStored(name, owner)) {
                StoreCalls.tryCommit(tree, request);
            }
            return ticketOf(name, owner).orElseThrow(() -> lost(name));
        });
    }

    /**
     * Whether a request whose reply was lost has been stored. A read alone could miss it, so an empty write goes first,
     * which is ordered after the request.
     */
    private boolean wasStored(String name, String owner) {
        StoreCalls.tryCommit(tree, Op.exists(Layout.LOCKS));
        return ticketOf(name, owner).isPresent();
    }

    /**
     * Returns whether the ticket holds the lock. It watches only the ticket before it, so a release wakes only one
     * waiter.
     */
    public boolean awaitTurn(LockTicket ticket, Deadline deadline) throws InterruptedException {
        while (true) {
            List<LockTicket> ahead = StoreCalls.retryUntil(deadline, () -> ahead(ticket));
            if (ahead.isEmpty()) {
                return true;
            }
            String before = ahead.get(ahead.size() - 1).path();
            if (!ChangedPaths.awaitCondition(
                    tree,
                    List.of(before),
                    deadline,
                    changed -> tree.read(before).isEmpty())) {
                return false;
            }
        }
    }

    /** Who holds the lock that this ticket is for, unless the ticket itself does. */
    public Optional<String> blocker(LockTicket ticket, Deadline deadline) throws InterruptedException {
        return StoreCalls.retryUntil(deadline, () -> owners(ahead(ticket))).stream()
                .findFirst();
    }

    /**
     * The fencing token. It is higher for each holder than for all earlier ones, so a resource can reject a stale
     * holder.
     */
    public static long token(LockTicket ticket) {
        return ticket.number() + 1;
    }

    /** The locks that are held, by name. */
    public List<Held> list() {
        Map<String, List<LockTicket>> queues = LockTicket.readAll(tree).stream()
                .collect(Collectors.groupingBy(LockTicket::lock, TreeMap::new, Collectors.toList()));
        List<Held> held = new ArrayList<>();
        queues.forEach((name, queue) -> {
            List<String> owners = owners(queue);
            if (!owners.isEmpty()) {
                held.add(new Held(name, owners.get(0), owners.subList(1, owners.size())));
            }
        });
        return held;
    }

    private List<String> owners(List<LockTicket> tickets) {
        return tree.read(tickets.stream().map(LockTicket::path).toList()).stream()
                .flatMap(Optional::stream)
                .map(node -> node.data().text())
                .toList();
    }

    private List<LockTicket> ahead(LockTicket ticket) {
        List<LockTicket> queue = queue(ticket.lock());
        if (!queue.contains(ticket)) {
            throw lost(ticket.lock());
        }
        return queue.subList(0, queue.indexOf(ticket));
    }

    private Optional<LockTicket> ticketOf(String name, String owner) {
        return queue(name).stream()
                .filter(ticket -> ticket.owner().equals(owner))
                .findFirst();
    }

    private List<LockTicket> queue(String name) {
        return LockTicket.readAll(tree).stream()
                .filter(ticket -> ticket.lock().equals(name))
                .toList();
    }

    private static FencedException lost(String name) {
        return new FencedException("the ticket for lock " + name + " is gone from ZooKeeper");
    }
}
