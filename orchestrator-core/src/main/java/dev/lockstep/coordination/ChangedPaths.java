package dev.lockstep.coordination;

import dev.lockstep.store.tree.Tree;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;

/** Collects the paths that have changed below some folders, for a loop to read when it is ready. */
public final class ChangedPaths implements Tree.Watcher, AutoCloseable {
    private final Tree tree;
    private final Deque<String> unwatched;
    private final List<Tree.Watch> watches = new ArrayList<>();
    private final BiPredicate<String, Tree.Change> matters;
    private final Runnable wake;
    private Set<String> changed = new LinkedHashSet<>();
    private boolean complete;

    public ChangedPaths(Tree tree, List<String> folders, BiPredicate<String, Tree.Change> matters, Runnable wake) {
        this.tree = tree;
        this.unwatched = new ArrayDeque<>(folders);
        this.matters = matters;
        this.wake = wake;
    }

    /**
     * The paths that have changed since the last call, in the order of their first change. It is empty when they are
     * not known, at first and after a reconnection, and everything must be read.
     */
    public Optional<Set<String>> take() {
        while (!unwatched.isEmpty()) {
            watches.add(tree.watch(unwatched.element(), this));
            unwatched.remove();
        }
        synchronized (this) {
            Optional<Set<String>> taken = complete ? Optional.of(changed) : Optional.empty();
            changed = new LinkedHashSet<>();
            complete = true;
            return taken;
        }
    }

    /** Whether {@link #take} has nothing to report. */
    public synchronized boolean isEmpty() {
        return complete && changed.isEmpty();
    }

    /** Makes the next {@link #take} ask for everything to be read. */
    public synchronized void forget() {
        complete = false;
    }

    @Override
    public void onChange(String path, Tree.Change change) {
        if (matters.test(path, change)) {
            synchronized (this) {
                changed.add(path);
            }
            wake.run();
        }
    }

    @Override
    public void onReconnected() {
        forget();
        wake.run();
    }

    @Override
    public void close() {
        watches.forEach(Tree.Watch::close);
    }
}
