package dev.lockstep.coordination;

import dev.lockstep.store.tree.Tree;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Waits for some nodes to reach a state, looking at them only when they change. */
final class NodeWaiter implements Tree.Watcher {
    private final List<String> watched;
    private final Set<String> changed = new HashSet<>();

    private NodeWaiter(List<String> watched) {
        this.watched = watched;
        changed.addAll(watched);
    }

    /**
     * Returns true once {@code isSettled} does, or false at the deadline.
     *
     * @param isSettled given the paths that changed; at first and after a disconnect, all of {@code paths}
     */
    static boolean await(Tree tree, List<String> paths, Deadline deadline, Predicate<Set<String>> isSettled)
            throws InterruptedException {
        return PatientCalls.throughOutages(deadline, () -> new NodeWaiter(paths).follow(tree, deadline, isSettled));
    }

    private boolean follow(Tree tree, Deadline deadline, Predicate<Set<String>> isSettled) throws InterruptedException {
        List<Tree.Watch> watches = new ArrayList<>();
        try {
            watched.forEach(path -> watches.add(tree.watch(path, this)));
            for (Set<String> paths = take(deadline); !paths.isEmpty(); paths = take(deadline)) {
                if (isSettled.test(paths)) {
                    return true;
                }
            }
            return false;
        } finally {
            watches.forEach(Tree.Watch::close);
        }
    }

    private synchronized Set<String> take(Deadline deadline) throws InterruptedException {
        while (changed.isEmpty() && !deadline.hasPassed()) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline.remainingNanos());
        }
        Set<String> taken = Set.copyOf(changed);
        changed.clear();
        return taken;
    }

    @Override
    public synchronized void onChange(String path, Tree.Change change) {
        changed.add(path);
        notifyAll();
    }

    @Override
    public synchronized void onReconnected() {
        changed.addAll(watched);
        notifyAll();
    }
}
