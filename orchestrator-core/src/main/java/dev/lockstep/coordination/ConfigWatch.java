package dev.lockstep.coordination;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a copy of the config current: it reads only the keys that changed, and all of them after a disconnect. */
final class ConfigWatch implements Tree.Watch, Tree.Watcher {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigWatch.class);

    private final ClusterConfig config;
    private final Consumer<Map<String, String>> listener;
    private final Set<String> staleKeys = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean allStale = new AtomicBoolean();
    private final Semaphore wakeUps = new Semaphore(0);
    private final Thread thread = new Thread(this::follow, "config-watch");
    private Tree.@Nullable Watch changes;
    private Map<String, String> delivered = Map.of();
    private volatile boolean closed;

    private ConfigWatch(ClusterConfig config, Consumer<Map<String, String>> listener) {
        this.config = config;
        this.listener = listener;
    }

    static ConfigWatch start(Tree tree, Consumer<Map<String, String>> listener) {
        ConfigWatch watch = new ConfigWatch(new ClusterConfig(tree), listener);
        watch.changes = tree.watch(Layout.CONFIG, watch);
        try {
            watch.deliver(watch.config.list());
        } catch (RuntimeException e) {
            watch.close();
            throw e;
        }
        watch.thread.setDaemon(true);
        watch.thread.start();
        return watch;
    }

    @Override
    public void onChange(String path, Tree.Change change) {
        if (!path.equals(Layout.CONFIG)) {
            staleKeys.add(Layout.unescape(Layout.lastSegment(path)));
            wakeUps.release();
        }
    }

    @Override
    public void onReconnected() {
        allStale.set(true);
        wakeUps.release();
    }

    private void follow() {
        while (awaitChange()) {
            try {
                Map<String, String> current = allStale.getAndSet(false) ? config.list() : withStaleKeysRead();
                if (!current.equals(delivered)) {
                    deliver(current);
                }
            } catch (UnreachableException e) {
                allStale.set(true);
            } catch (FencedException e) {
                return;
            } catch (RuntimeException e) {
                LOG.warn("cannot apply a change of the config: {}", e.toString());
                allStale.set(true);
            }
        }
    }

    /** Returns false once closed. What has failed is tried again after a second. */
    private boolean awaitChange() {
        if (closed) {
            return false;
        }
        long seconds = allStale.get() ? 1 : Long.MAX_VALUE;
        if (Uninterruptibles.tryAcquireUninterruptibly(wakeUps, seconds, TimeUnit.SECONDS)) {
            wakeUps.drainPermits();
        }
        return !closed;
    }

    private Map<String, String> withStaleKeysRead() {
        List<String> keys = List.copyOf(staleKeys);
        keys.forEach(staleKeys::remove);
        Map<String, String> current = new HashMap<>(delivered);
        keys.forEach(current::remove);
        current.putAll(config.read(keys));
        return current;
    }

    private synchronized void deliver(Map<String, String> current) {
        if (!closed) {
            listener.accept(ImmutableSortedMap.copyOf(current));
            delivered = current;
        }
    }

    /** Nothing is delivered once this has returned. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        wakeUps.release();
        requireNonNull(changes).close();
    }
}
