package dev.lockstep.store;

import dev.lockstep.job.Feature;
import dev.lockstep.job.JobSpec;

/** The format that a cluster is in, which is the data of its root. It limits what programs may store there. */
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

    /** Refuses a job that uses what the cluster's format lacks. Formats only rise, so the answer stays true. */
    void requireFeaturesOf(JobSpec job) {
        Feature.of(job).forEach(feature -> feature.requireIn(read()));
    }
}
