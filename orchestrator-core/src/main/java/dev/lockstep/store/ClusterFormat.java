package dev.lockstep.store;

import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Reads and upgrades a cluster's stored format, whose number is the data of the root node. The format limits what
 * programs may store.
 */
public final class ClusterFormat {
    /** The root, as a {@link Tree} names it. */
    public static final String PATH = "/";

    private final Tree tree;

    public ClusterFormat(Tree tree) {
        this.tree = tree;
    }

    public int read() {
        return of(tree.read(PATH).orElseThrow());
    }

    public static int of(Node root) {
        return Integer.parseInt(root.data().text());
    }

    /**
     * Raises the cluster to the newest format that this program knows, and returns the format that it was in. It is
     * refused while an older agent is there. Repeating it changes nothing.
     */
    public int upgrade() {
        tree.sync();
        Node root = tree.read(PATH).orElseThrow();
        int format = of(root);
        if (format >= Feature.NEWEST_FORMAT) {
            return format;
        }
        List<String> older = olderAgents();
        if (!older.isEmpty()) {
            throw new RefusedException("the cluster stays in format " + format + " while older agents are there: "
                    + Text.printable(String.join(", ", older)) + ". Restart each with this version of Lockstep, or"
                    + " stop it; one that was killed counts until its session has expired");
        }
        try {
            tree.commit(upgrading(root));
            return format;
        } catch (ConflictException e) {
            // Only an upgrade writes the root, so this repeats at most once for each format.
            return upgrade();
        }
    }

    /** The operations that raise the format, with no check for older agents. */
    public List<Op> upgrading(Node root) {
        List<Op> operations = new ArrayList<>(
                List.of(new Op.Update(PATH, Bytes.of(Integer.toString(Feature.NEWEST_FORMAT)), root.version())));
        List<String> present = Layout.below("", tree.children(PATH));
        Layout.ADDED_IN_FORMAT_2.stream()
                .filter(folder -> !present.contains(folder))
                .map(Op::create)
                .forEach(operations::add);
        return operations;
    }

    /** Refuses, naming {@code what}, while the cluster is in the first format. */
    public void requireUpgraded(String what) {
        Feature.require(2, read(), what);
    }

    /**
     * The names of the agents that may not know the newest format, sorted. A candidate for coordinator has a session of
     * its own and names no format, so it counts unless an up-to-date registration has its name.
     */
    public List<String> olderAgents() {
        Set<String> names = new TreeSet<>();
        tree.read(Layout.below(Layout.ELECTION, tree.children(Layout.ELECTION))).stream()
                .flatMap(Optional::stream)
                .forEach(candidate -> names.add(candidate.data().text()));
        for (WorkerInfo worker : new Workers(tree).list()) {
            if (worker.format() < Feature.NEWEST_FORMAT) {
                names.add(worker.name());
            } else {
                names.remove(worker.name());
            }
        }
        return List.copyOf(names);
    }

    /** Refuses a job that uses what the cluster's format lacks. Formats only rise, so the answer stays true. */
    void requireFeaturesOf(JobSpec job) {
        Feature.of(job).forEach(feature -> feature.requireIn(read()));
    }
}
