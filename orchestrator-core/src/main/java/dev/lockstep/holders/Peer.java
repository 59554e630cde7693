package dev.lockstep.holders;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import dev.lockstep.blobs.RemoteBlobStore;
import dev.lockstep.connection.AgentClient;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.value.Text;
import java.util.Comparator;
import java.util.Optional;

/** A registered agent that serves blobs. */
public record Peer(WorkerInfo info, boolean drained, AgentClient client) {
    public String name() {
        return info.name();
    }

    public RemoteBlobStore disk() {
        return new RemoteBlobStore(Text.printable(name()), requireNonNull(info.logUrl()), false, client);
    }

    /** Its {@code --artifact-store}, which only agents can reach directly. */
    public Optional<RemoteBlobStore> sharedStore() {
        return Optional.ofNullable(info.artifactStore())
                .map(store -> new RemoteBlobStore(
                        Text.printable(store + " through " + name()), requireNonNull(info.logUrl()), true, client));
    }

    /**
     * An order of agents that differs from key to key, so that copies are spread, and that changes little when agents come
     * and go, so that a copy is found where it was put. This is rendezvous hashing.
     */
    static Comparator<Peer> inOrderFor(String key) {
        return Comparator.comparingLong(peer ->
                Hashing.murmur3_128().hashString(key + "/" + peer.name(), UTF_8).asLong());
    }
}
