package dev.lockstep.coordination;

import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Fence;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.io.IOException;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderLatchListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One candidacy for coordinator, on Curator's {@link LeaderLatch}. Winning gives a {@link Fence} on the latch's node.
 * The latch's later state is ignored: the winner leads for exactly as long as that node exists, and a candidacy whose
 * fence has failed is closed and replaced.
 */
public final class Election implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Election.class);
    private static final int SEQUENCE_DIGITS = 10;

    private final LeaderLatch latch;

    /** Joins the election. {@code onElected} is called on Curator's thread, and again after a reconnection. */
    public Election(CuratorFramework curator, String worker, Consumer<Fence> onElected) {
        latch = new LeaderLatch(curator, Layout.ELECTION, worker);
        latch.addListener(new LeaderLatchListener() {
            @Override
            public void isLeader() {
                // Not getOurPath(): after a reconnection that may be a newer node, which never won.
                String won = latch.getLastPathIsLeader();
                if (won != null) {
                    onElected.accept(new Fence(won, Layout.EPOCH));
                }
            }

            @Override
            public void notLeader() {
                // Nothing to do: the coordinator finds out when its next fenced write fails.
            }
        });
        try {
            latch.start();
        } catch (Exception e) {
            throw new UnreachableException("could not stand for coordinator: " + e.getMessage(), e);
        }
    }

    /** The name of the worker that leads now. */
    public static Optional<String> leader(Tree tree) {
        return tree.children(Layout.ELECTION).stream()
                .min(Comparator.comparing(name -> name.substring(name.length() - SEQUENCE_DIGITS)))
                .flatMap(name -> tree.read(Layout.ELECTION + "/" + name))
                .map(node -> node.data().text());
    }

    @Override
    public void close() {
        try {
            latch.close();
        } catch (IOException e) {
            LOG.debug("the latch's node goes with its session", e);
        }
    }
}
