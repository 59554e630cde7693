package dev.lockstep.client.artifacts;

import dev.lockstep.blobs.FolderBlobStore;
import dev.lockstep.connection.AgentClient;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.files.Transfer;
import dev.lockstep.holders.BlobFinder;
import dev.lockstep.holders.OwnStores;
import dev.lockstep.holders.Peers;
import dev.lockstep.holders.Uploader;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.store.Shipper;
import dev.lockstep.store.tree.Tree;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;

/** How a command, the dashboard or the Java client reaches a cluster's files. */
public final class FileAccess {
    private final Tree tree;
    private final OwnStores own;
    private final Peers peers;

    private FileAccess(Tree tree, ClusterAddress address, OwnStores own) {
        this.tree = tree;
        this.own = own;
        this.peers = new Peers(tree, AgentClient.of(address));
    }

    /** Through the cluster's agents, so that only they need the credentials of an artifact store. */
    public static FileAccess ofCluster(Tree tree, ClusterAddress address) {
        return new FileAccess(tree, address, OwnStores.NONE);
    }

    /** For local state, whose artifacts are all in this folder, and whose workers read a job's folder themselves. */
    public static FileAccess ofFolder(Tree tree, ClusterAddress address, Path artifacts) {
        return new FileAccess(tree, address, new OwnStores(null, new FolderBlobStore(artifacts.toString(), artifacts)));
    }

    public Shipper shipper(Transfer.Observer observer, Consumer<String> warnings) {
        return (submission, bundle) -> own.shared() != null
                ? Map.of()
                : new Uploader(tree, peers, observer, warnings).ship(submission, bundle);
    }

    public PhaseArtifacts artifactsOf(PhaseRun run) {
        return new PhaseArtifacts(tree, run, new BlobFinder(own, peers));
    }

    public LostArtifacts lostArtifacts() {
        return new LostArtifacts(tree, own, peers);
    }

    public HandOver handOver(Transfer.Observer observer) {
        return new HandOver(tree, peers, observer.begin("copying"));
    }
}
