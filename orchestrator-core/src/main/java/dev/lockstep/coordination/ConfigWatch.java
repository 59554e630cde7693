package dev.lockstep.coordination;

import com.google.common.collect.ImmutableSortedMap;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a listener the whole config after each change. It reads only the keys that {@link ChangedPaths} reports. */
final class ConfigWatch implements Tree.Watch {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigWatch.class);
    private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);

    private final ClusterConfig config;
    private final ChangedPaths changes;
    private final Consumer<Map<String, String>> listener;
    private Map<String, String> delivered = Map.of();
    private boolean closed;

    private ConfigWatch(Tree tree, Consumer<Map<String, String>> listener) {
        this.config = new ClusterConfig(tree);
        this.changes =
                new ChangedPaths(tree, List.of(Layout.CONFIG), (path, change) -> !path.equals(Layout.CONFIG), () -> {});
        this.listener = listener;
    }

    static ConfigWatch start(Tree tree, Consumer<Map<String, String>> listener) {
        ConfigWatch watch = new ConfigWatch(tree, listener);
        try {
            watch.deliver(watch.read());
        } catch (RuntimeException e) {
            watch.close();
            throw e;
        }
        // Not a service: the thread lives only as long as this watch, and close() must not wait for a read in an
        // outage.
        Thread thread = new Thread(watch::deliverChanges, "config-watch");
        thread.setDaemon(true);
        thread.start();
        return watch;
    }

    private void deliverChanges() {
        try {
            while (changes.await(Deadline.never())) {
                if (!tryUpdate()) {
                    changes.await(Deadline.after(RETRY_PAUSE));
                    changes.invalidate();
                }
            }
        } catch (FencedException | InterruptedException e) {
            LOG.debug("the watch on the config has ended", e);
        }
    }

    /** Returns false if the read or the listener failed in a way that may pass. */
    private boolean tryUpdate() {
        try {
            Map<String, String> current = read();
            if (!current.equals(delivered)) {
                deliver(current);
            }
            return true;
        } catch (UnreachableException e) {
            return false;
        } catch (FencedException e) {
            throw e;
        } catch (RuntimeException e) {
            LOG.warn("cannot apply a change of the config: {}", e.toString());
            return false;
        }
    }

    private Map<String, String> read() {
        return changes.take().map(this::readChanged).orElseGet(config::list);
    }

    private Map<String, String> readChanged(Set<String> paths) {
        List<String> keys =
                paths.stream().map(Layout::lastSegment).map(Layout::unescape).toList();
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
        changes.close();
    }
}
