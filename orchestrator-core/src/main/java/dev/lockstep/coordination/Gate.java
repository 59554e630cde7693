package dev.lockstep.coordination;

import dev.lockstep.connection.Session;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.curator.framework.recipes.barriers.DistributedBarrier;

/**
 * A named gate that phases and scripts can wait at. It is closed while its node exists, as Curator's {@link
 * DistributedBarrier} is.
 *
 * <p>The node is a container with one child per closer. The child is ephemeral if a command holds the gate only while
 * it runs. So several closers may overlap, and the gate opens when the last has gone, even if that one was killed.
 */
public final class Gate {
    /** A gate that is closed, and by whom. */
    public record Closed(String name, List<String> closedBy) {}

    private static final String UNTIL_OPENED = "until-opened";

    private final Session session;
    private final Tree tree;
    private final String path;
    private final String ownCloser = UUID.randomUUID().toString();
    private final DistributedBarrier barrier;

    public Gate(Session session, String name) {
        this.session = session;
        this.tree = session.tree();
        this.path = Layout.named(Layout.GATES, NodeNames.check("gate", name));
        this.barrier = new DistributedBarrier(session.curator(), path);
    }

    /** The gates that are closed, by name. */
    public static List<Closed> list(Tree tree) {
        return tree.children(Layout.GATES).stream()
                .map(gate -> new Closed(Layout.unescape(gate), closedBy(tree, Layout.GATES + "/" + gate)))
                .sorted(Comparator.comparing(Closed::name))
                .toList();
    }

    /** Closes the gate until somebody opens it. */
    public void close(String who) {
        addCloser(Op.create(path + "/" + UNTIL_OPENED, Bytes.of(who)));
    }

    /** Closes the gate until {@link #release}, or the end of the session. */
    public void hold(String who) {
        addCloser(Op.createEphemeral(path + "/" + ownCloser, Bytes.of(who)));
    }

    /** Ends a {@link #hold}. The gate opens unless others have closed it too. */
    public void release() {
        StoreCalls.tryCommit(tree, Op.delete(path + "/" + ownCloser));
        openIfNoClosers();
    }

    /** Opens the gate, whoever closed it. Returns false if it was open. */
    public boolean open() {
        while (tree.read(path).isPresent()) {
            List<String> closers = Layout.below(path, tree.children(path));
            if (StoreCalls.tryCommit(
                    tree,
                    Stream.concat(closers.stream(), Stream.of(path))
                            .map(Op::delete)
                            .toList())) {
                return true;
            }
        }
        return false;
    }

    public List<String> closedBy() {
        return closedBy(tree, path);
    }

    /** Returns false if the gate is still closed at the deadline. */
    public boolean awaitOpen(Deadline deadline) throws InterruptedException {
        return StoreCalls.retryUntil(deadline, () -> {
            // An external ZooKeeper may take a minute to remove an empty container, so waiters delete it themselves.
            Tree.Watch closers =
                    new ChangedPaths(tree, List.of(path), this::isCloserRemoved, this::openIfNoClosersAsync).start();
            try (closers) {
                openIfNoClosers();
                return barrier.waitOnBarrier(deadline.remainingNanos(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                throw e;
            } catch (Exception e) {
                throw session.translate(e);
            }
        });
    }

    /** The loop repeats only when others have both closed and opened the gate meanwhile. */
    private void addCloser(Op closer) {
        Op gate = new Op.Create(path, Bytes.EMPTY, Op.Mode.CONTAINER);
        boolean added = false;
        while (!added) {
            added = StoreCalls.tryCommit(tree, gate, closer)
                    || StoreCalls.tryCommit(tree, closer)
                    || tree.read(closer.path()).isPresent();
        }
    }

    /** Tries to delete the gate's node, which ZooKeeper refuses while any closer's child is left. */
    private void openIfNoClosers() {
        StoreCalls.tryCommit(tree, Op.delete(path));
    }

    private static List<String> closedBy(Tree tree, String path) {
        return tree.read(Layout.below(path, tree.children(path))).stream()
                .flatMap(Optional::stream)
                .sorted(Comparator.comparingLong(Node::created))
                .map(node -> node.data().text())
                .toList();
    }

    /** Whether a change is the deletion of one of the gate's children. */
    private boolean isCloserRemoved(String changed, Tree.Change change) {
        return change == Tree.Change.DELETED && !changed.equals(path);
    }

    /** For ZooKeeper's event thread, which must not block. */
    private void openIfNoClosersAsync() {
        try {
            session.curator().delete().quietly().inBackground().forPath(path);
        } catch (Exception e) {
            throw session.translate(e);
        }
    }
}
