package dev.lockstep.logs;

import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Reads part of the store again only when it may have changed, and rides out a short loss of the connection. */
final class CachedRead implements Tree.Watcher, AutoCloseable {
    /** A connection that is lost for good raises no event, so silence is checked now and then. */
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final AtomicBoolean changed = new AtomicBoolean(true);
    private final Tree.Watch watch;
    private long readAt = System.nanoTime();

    CachedRead(Tree tree, String path) {
        watch = tree.watch(path, this);
    }

    /** The new value, or nothing if the old one has to do. */
    <T> Optional<T> read(Supplier<T> reader) {
        Duration age = Duration.ofNanos(System.nanoTime() - readAt);
        if (!changed.getAndSet(false) && age.compareTo(LONGEST_SILENCE) < 0) {
            return Optional.empty();
        }
        try {
            T value = reader.get();
            readAt = System.nanoTime();
            return Optional.of(value);
        } catch (UnreachableException e) {
            if (age.compareTo(PATIENCE) > 0) {
                throw e;
            }
            changed.set(true);
            return Optional.empty();
        }
    }

    @Override
    public void onChange(String path, Tree.Change change) {
        changed.set(true);
    }

    @Override
    public void onReconnected() {
        changed.set(true);
    }

    @Override
    public void close() {
        watch.close();
    }
}
