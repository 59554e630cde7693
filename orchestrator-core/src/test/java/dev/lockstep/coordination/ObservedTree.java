package dev.lockstep.coordination;

import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A real tree that counts its traffic, and can lose the next commit or its reply. */
final class ObservedTree implements Tree {
    /** Nodes read or written, watches set and events heard. */
    final AtomicInteger traffic = new AtomicInteger();

    final Set<String> watched = ConcurrentHashMap.newKeySet();
    final AtomicInteger events = new AtomicInteger();

    final AtomicBoolean loseRequest = new AtomicBoolean();
    final AtomicBoolean loseReply = new AtomicBoolean();

    private final Tree real;

    ObservedTree(Tree real) {
        this.real = real;
    }

    @Override
    public List<Optional<Node>> read(List<String> paths) {
        traffic.addAndGet(paths.size());
        return real.read(paths);
    }

    @Override
    public List<List<String>> children(List<String> paths) {
        traffic.addAndGet(paths.size());
        return real.children(paths);
    }

    @Override
    public void commit(List<Op> operations) throws ConflictException {
        traffic.addAndGet(operations.size());
        if (loseRequest.getAndSet(false)) {
            throw new UnreachableException("the request was lost", null);
        }
        real.commit(operations);
        if (loseReply.getAndSet(false)) {
            throw new UnreachableException("the reply was lost", null);
        }
    }

    @Override
    public Watch watch(String path, Watcher watcher) {
        traffic.incrementAndGet();
        Watch watch = real.watch(path, new Watcher() {
            @Override
            public void onChange(String changed, Change change) {
                traffic.incrementAndGet();
                events.incrementAndGet();
                watcher.onChange(changed, change);
            }

            @Override
            public void onReconnected() {
                watcher.onReconnected();
            }
        });
        watched.add(path);
        return () -> {
            watch.close();
            watched.remove(path);
        };
    }
}
