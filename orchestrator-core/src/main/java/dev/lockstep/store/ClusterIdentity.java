package dev.lockstep.store;

import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.List;
import java.util.Optional;

/**
 * Identifies a cluster, so that agents notice when another one appears at the same address, as after ZooKeeper's data
 * was wiped. A cluster that was restored from a backup keeps its identity, and records which jobs the backup lacks.
 *
 * @param id digits and a dash
 */
public record ClusterIdentity(String id, List<LostJobs> lost) {

    /**
     * The jobs that a restored copy lacks although nobody deleted them. It is a child of the identity's node.
     *
     * @param after they have higher numbers than this
     * @param until they were submitted no later than this
     */
    public record LostJobs(long after, long until) {
        private static LostJobs parse(String name) {
            int dash = name.indexOf('-');
            return new LostJobs(Long.parseLong(name.substring(0, dash)), Long.parseLong(name.substring(dash + 1)));
        }

        public Op create() {
            return Op.create(Layout.IDENTITY + "/" + after + "-" + until);
        }
    }

    /** The id comes from the root's creation, so that a copy taken before the cluster had an id gets the same one. */
    public static String idOf(long rootCreatedAt, long rootTransaction) {
        return rootCreatedAt + "-" + rootTransaction;
    }

    /** Connecting creates the identity, so the result is empty only if the cluster's state has been deleted since. */
    public static Optional<ClusterIdentity> read(Tree tree) {
        return tree.read(Layout.IDENTITY)
                .map(node -> new ClusterIdentity(
                        node.data().text(),
                        tree.children(Layout.IDENTITY).stream()
                                .map(LostJobs::parse)
                                .toList()));
    }

    /** When the cluster was made, by the clock of its ZooKeeper. */
    public long createdAt() {
        return Long.parseLong(id.substring(0, id.indexOf('-')));
    }

    /** Whether a job that the cluster does not have may have been lost in a restore, rather than deleted. */
    public boolean mayHaveLost(long number, long submittedAt) {
        return lost.stream().anyMatch(jobs -> number > jobs.after() && submittedAt <= jobs.until());
    }
}
