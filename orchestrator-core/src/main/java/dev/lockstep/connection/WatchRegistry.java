package dev.lockstep.connection;

import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Tree;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.WatcherType;

/**
 * A session's recursive watches. The server keeps one per path and session, so those on one path share it, and the
 * last to close removes it. Requests are sent under the lock, so that the server sees them in the order of our changes.
 */
final class WatchRegistry implements Watcher {
    private static final Map<Event.EventType, Tree.Change> CHANGES = Map.of(
            Event.EventType.NodeCreated, Tree.Change.CREATED,
            Event.EventType.NodeDataChanged, Tree.Change.UPDATED,
            Event.EventType.NodeDeleted, Tree.Change.DELETED);

    private final ConnectionMonitor monitor;
    private final String root;
    private final Map<String, List<Subscription>> byPath = new ConcurrentHashMap<>();

    WatchRegistry(ConnectionMonitor monitor, String root) {
        this.monitor = monitor;
        this.root = root;
    }

    /** Returns once the server has the watch. The path is absolute. */
    Tree.Watch add(String path, Tree.Watcher watcher) {
        Subscription subscription = new Subscription(path, watcher);
        CompletableFuture<Boolean> set = new CompletableFuture<>();
        synchronized (this) {
            request(monitor.connectedHandle(), path, set);
            byPath.computeIfAbsent(path, unused -> new CopyOnWriteArrayList<>()).add(subscription);
        }
        try {
            monitor.await(set);
            return subscription;
        } catch (RuntimeException e) {
            subscription.close();
            throw e;
        }
    }

    private void request(ZooKeeperHandle handle, String path, CompletableFuture<Boolean> set) {
        handle.addWatch(
                path,
                this,
                AddWatchMode.PERSISTENT_RECURSIVE,
                (code, at, context) -> {
                    if (code == KeeperException.Code.OK.intValue()) {
                        set.complete(true);
                    } else {
                        set.completeExceptionally(KeeperException.create(KeeperException.Code.get(code)));
                    }
                },
                null);
    }

    private synchronized void remove(Subscription subscription) {
        List<Subscription> sharing = byPath.get(subscription.path);
        if (sharing != null && sharing.remove(subscription) && sharing.isEmpty()) {
            byPath.remove(subscription.path);
            // Removing one watcher by name would leave the server's watch in place for the rest of the session.
            monitor.handle()
                    .removeAllWatches(subscription.path, WatcherType.Any, true, (code, at, context) -> {}, null);
        }
    }

    void onSessionEvent(Session.Event event) {
        if (monitor.isTooNew()) {
            // The connection will never be back. Watchers are woken so that their next read throws.
            notifyReconnected();
        }
        if (event != Session.Event.RECONNECTED) {
            return;
        }
        // A new session has no watches. The watchers' reads queue up behind these requests, so they miss nothing,
        // and if the connection fails again we come back here.
        synchronized (this) {
            byPath.keySet().forEach(path -> request(monitor.handle(), path, new CompletableFuture<>()));
        }
        notifyReconnected();
    }

    private void notifyReconnected() {
        byPath.values().forEach(sharing -> sharing.forEach(subscription -> subscription.watcher.onReconnected()));
    }

    @Override
    public void process(WatchedEvent event) {
        Tree.Change change = CHANGES.get(event.getType());
        if (change == null) {
            return;
        }
        String changed = event.getPath().equals(root) ? "/" : event.getPath().substring(root.length());
        for (String path = event.getPath(); path.length() >= root.length(); path = Layout.parent(path)) {
            for (Subscription subscription : byPath.getOrDefault(path, List.of())) {
                subscription.watcher.onChange(changed, change);
            }
        }
    }

    private final class Subscription implements Tree.Watch {
        private final String path;
        private final Tree.Watcher watcher;

        Subscription(String path, Tree.Watcher watcher) {
            this.path = path;
            this.watcher = watcher;
        }

        @Override
        public void close() {
            remove(this);
        }
    }
}
