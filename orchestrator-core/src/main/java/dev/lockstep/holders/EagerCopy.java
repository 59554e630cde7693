package dev.lockstep.holders;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.SetId;
import dev.lockstep.files.FileSetWriter;
import dev.lockstep.files.ParallelSteps;
import dev.lockstep.files.Transfer;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Puts a set's blobs on one agent's disk, and has a second agent pull each as soon as it is there. It gives up on that
 * agent at its first failure, and leaves the rest to {@link Replication}.
 */
public final class EagerCopy implements FileSetWriter.Sink, AutoCloseable {
    private final Peers peers;
    private final SetId set;
    private final BlobStore first;
    private final String from;
    private final ParallelSteps pulls;
    private @Nullable Peer second;
    private long remaining;

    /**
     * Chooses the second agent.
     *
     * @param first the disk of the agent named {@code from}
     * @param transfer the one that writes the set, which gets its turns while a pull is waited for
     */
    public EagerCopy(Peers peers, SetId set, long bytes, BlobStore first, String from, Transfer transfer) {
        this.peers = peers;
        this.set = set;
        this.first = first;
        this.from = from;
        this.remaining = bytes;
        this.pulls = new ParallelSteps(transfer);
        this.second = peers.forCopy(peers.all(), set.key(), Set.of(from)).stream()
                .findFirst()
                .filter(peer -> !peers.hasFailed(peer) && !peer.drained())
                .orElse(null);
    }

    @Override
    public void put(Blob blob) throws IOException {
        first.put(set, blob);
    }

    @Override
    public void onStored(HashCode hash, int length) {
        Peer peer = second;
        if (peer == null) {
            return;
        }
        long room = Math.max(length, remaining);
        remaining -= length;
        try {
            pulls.add(
                    0,
                    () -> {
                        peer.disk().pull(set.blob(hash), from, room);
                        return hash;
                    },
                    pulled -> {});
        } catch (IOException e) {
            giveUp(peer);
        }
    }

    /** Waits for the last pulls, and returns the second agent if it has the whole set. */
    public Optional<String> finish() {
        Peer peer = second;
        if (peer != null) {
            try {
                pulls.finish();
            } catch (IOException e) {
                giveUp(peer);
            }
        }
        return Optional.ofNullable(second).map(Peer::name);
    }

    private void giveUp(Peer peer) {
        peers.onFailure(peer);
        second = null;
        close();
    }

    @Override
    public void close() {
        pulls.close();
    }
}
