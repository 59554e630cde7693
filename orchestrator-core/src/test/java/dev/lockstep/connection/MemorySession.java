package dev.lockstep.connection;

import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** A pinned session of a {@link MemoryStore}. Watch events wait in a queue until the caller delivers them. */
public final class MemorySession implements Tree {
    /** The paths of this session's ephemeral nodes, which the store maintains. */
    final Set<String> ephemerals = new TreeSet<>();

    private final MemoryStore store;
    private final List<Subscription> subscriptions = new ArrayList<>();
    private final Deque<Runnable> pending = new ArrayDeque<>();
    private boolean connected = true;
    private boolean expired;
    private boolean loseReply;

    MemorySession(MemoryStore store) {
        this.store = store;
    }

    @Override
    public Optional<Node> read(String path) {
        requireUsable();
        return store.read(path);
    }

    @Override
    public List<Optional<Node>> read(List<String> paths) {
        requireUsable();
        return paths.stream().map(store::read).toList();
    }

    @Override
    public List<String> children(String path) {
        requireUsable();
        return store.children(path);
    }

    @Override
    public List<List<String>> children(List<String> paths) {
        requireUsable();
        return paths.stream().map(store::children).toList();
    }

    @Override
    public void commit(List<Op> operations) throws ConflictException {
        TransactionSize.check(Layout.ROOT, operations);
        requireUsable();
        try {
            store.commit(this, operations);
        } catch (ConflictException e) {
            awaitReply();
            throw e;
        }
        awaitReply();
    }

    private void awaitReply() {
        if (loseReply) {
            loseReply = false;
            disconnect();
            requireUsable();
        }
    }

    @Override
    public Watch watch(String path, Watcher watcher) {
        requireUsable();
        Subscription subscription = new Subscription(MemoryStore.key(path), watcher);
        subscriptions.add(subscription);
        return subscription;
    }

    private void requireUsable() {
        if (!connected) {
            throw new UnreachableException("lost the connection to the store in memory", null);
        }
        if (expired) {
            throw new FencedException("the session with the store in memory has expired");
        }
    }

    /** Calls throw {@link UnreachableException} from now on. Undelivered events are lost, as are those to come. */
    public void disconnect() {
        connected = false;
        pending.clear();
    }

    /** Queues {@code onReconnected} for every watch; or, if the session expired meanwhile, lets its owner find out. */
    public void reconnect() {
        if (!connected && !expired) {
            pending.add(() -> forEachSubscription(subscription -> subscription.watcher.onReconnected()));
        }
        connected = true;
    }

    /** The next commit is carried out, but the connection drops before its reply. */
    public void loseNextReply() {
        loseReply = true;
    }

    /**
     * Ends the session and deletes its ephemeral nodes. Calls throw {@link FencedException} from now on or, if it is
     * disconnected, from when it reconnects.
     */
    public void expire() {
        if (!expired) {
            expired = true;
            pending.clear();
            store.end(this);
        }
    }

    /** Whether calls succeed. */
    public boolean isConnected() {
        return connected && !expired;
    }

    public boolean isExpired() {
        return expired;
    }

    public boolean hasEvents() {
        return !pending.isEmpty();
    }

    /** Delivers the oldest event, and returns whether there was one. */
    public boolean deliverOne() {
        Runnable delivery = pending.poll();
        if (delivery != null) {
            delivery.run();
        }
        return delivery != null;
    }

    public void deliverAll() {
        while (hasEvents()) {
            deliverOne();
        }
    }

    void offer(MemoryStore.Event event) {
        for (Subscription subscription : subscriptions) {
            if (connected && subscription.covers(event.path())) {
                pending.add(() -> deliver(event));
                return;
            }
        }
    }

    private void deliver(MemoryStore.Event event) {
        forEachSubscription(subscription -> {
            if (subscription.covers(event.path())) {
                subscription.watcher.onChange(event.path(), event.change());
            }
        });
    }

    private void forEachSubscription(Consumer<Subscription> action) {
        List.copyOf(subscriptions).forEach(action);
    }

    private final class Subscription implements Watch {
        private final String path;
        private final Watcher watcher;

        Subscription(String path, Watcher watcher) {
            this.path = path;
            this.watcher = watcher;
        }

        boolean covers(String changed) {
            return changed.startsWith(path)
                    && (changed.length() == path.length() || changed.charAt(path.length()) == '/');
        }

        @Override
        public void close() {
            subscriptions.remove(this);
        }
    }
}
