package dev.lockstep.client.internal;

import dev.lockstep.store.tree.Tree;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Watches on several subtrees, as one. */
final class WatchGroup implements Tree.Watcher, Tree.Watch {
    private final List<Tree.Watch> watches = new ArrayList<>();
    private final Predicate<String> matters;
    private final Runnable listener;

    private WatchGroup(Predicate<String> matters, Runnable listener) {
        this.matters = matters;
        this.listener = listener;
    }

    /** Runs the listener when a path that matters changes below one of the roots, and after a reconnection. */
    static Tree.Watch below(Tree tree, List<String> roots, Predicate<String> matters, Runnable listener) {
        WatchGroup changes = new WatchGroup(matters, listener);
        try {
            roots.forEach(root -> changes.watches.add(tree.watch(root, changes)));
        } catch (RuntimeException e) {
            changes.close();
            throw e;
        }
        return changes;
    }

    static Tree.Watch below(Tree tree, List<String> roots, Runnable listener) {
        return below(tree, roots, path -> true, listener);
    }

    @Override
    public void onChange(String path, Tree.Change change) {
        if (matters.test(path)) {
            listener.run();
        }
    }

    @Override
    public void onReconnected() {
        listener.run();
    }

    @Override
    public void close() {
        watches.forEach(Tree.Watch::close);
    }
}
