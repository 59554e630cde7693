package dev.lockstep.logs;

import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.store.tree.UnreachableException;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Lets a polling loop skip a read unless {@link ChangedPaths} reports a change, and tolerates a short outage. */
final class CachedRead implements AutoCloseable {
    /** A connection that never comes back raises no event, so a value this old is read again anyway. */
    private static final Duration MAX_AGE = Duration.ofSeconds(5);

    private static final Duration MAX_OUTAGE = Duration.ofSeconds(30);

    private final ChangedPaths changes;
    private long readAt = System.nanoTime();

    CachedRead(ChangedPaths changes) {
        this.changes = changes.start();
    }

    /**
     * The new value; empty if nothing has changed, or if ZooKeeper has been unreachable for only a short time.
     *
     * @param reader is given the paths that have changed, if they are known
     */
    <T> Optional<T> read(Function<Optional<Set<String>>, T> reader) {
        Duration age = Duration.ofNanos(System.nanoTime() - readAt);
        if (changes.isEmpty() && age.compareTo(MAX_AGE) < 0) {
            return Optional.empty();
        }
        Optional<Set<String>> changed = changes.take();
        try {
            T value = reader.apply(changed);
            readAt = System.nanoTime();
            return Optional.of(value);
        } catch (UnreachableException e) {
            if (age.compareTo(MAX_OUTAGE) > 0) {
                throw e;
            }
            changes.invalidate();
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        changes.close();
    }
}
