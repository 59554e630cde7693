package dev.lockstep.holders;

import com.google.common.collect.Sets;
import com.google.common.hash.HashCode;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.RemoteBlobStore;
import dev.lockstep.blobs.SetId;
import dev.lockstep.blobs.StoreFullException;
import dev.lockstep.files.ParallelSteps;
import dev.lockstep.files.Transfer;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Has another agent copy a set from the disk of one that has it. The bytes pass between those two alone. */
public final class Replication {
    private final Peers peers;
    private final Transfer transfer;
    private final Function<SetId, String> orderKey;
    private final Function<HashCode, Optional<SetId>> earlier;

    /**
     * What came of it.
     *
     * @param holder the agent that took the copy, if one did
     * @param problems why each of the others that were asked did not
     * @param allFull whether all of those lack room
     */
    public record Result(Optional<String> holder, List<String> problems, boolean allFull) {}

    public Replication(Peers peers, Transfer transfer) {
        this(peers, transfer, SetId::key, hash -> Optional.empty());
    }

    /**
     * For sets that are like earlier ones.
     *
     * @param orderKey equal for sets that should go to the same agent
     * @param earlier gives another set in which that agent is likely to have a blob already
     */
    Replication(
            Peers peers,
            Transfer transfer,
            Function<SetId, String> orderKey,
            Function<HashCode, Optional<SetId>> earlier) {
        this.orderKey = orderKey;
        this.peers = peers;
        this.transfer = transfer;
        this.earlier = earlier;
    }

    /**
     * Asks the other agents in turn until one has the whole set.
     *
     * @param source the disk of the agent named {@code from}
     * @param excluded the agents that have the set, or must not get it, besides that one
     * @throws IOException if the source cannot list the set
     */
    public Result copy(SetId set, BlobStore source, String from, Set<String> excluded) throws IOException {
        Set<String> holders = Sets.union(Set.of(from), excluded);
        boolean anyAnswers =
                peers.all().stream().anyMatch(peer -> !holders.contains(peer.name()) && !peers.hasFailed(peer));
        List<Peer> candidates = peers.forCopy(anyAnswers ? peers.all() : peers.current(), orderKey.apply(set), holders);
        List<String> problems = new ArrayList<>();
        boolean allFull = true;
        try (BlobList blobs = candidates.isEmpty() ? new BlobList() : BlobList.of(source, set)) {
            for (Peer peer : candidates) {
                try {
                    copyTo(peer.disk(), set, blobs, from);
                    return new Result(Optional.of(peer.name()), problems, false);
                } catch (IOException e) {
                    if (Thread.currentThread().isInterrupted()) {
                        throw e;
                    }
                    peers.onFailure(peer);
                    problems.add(Text.printable(peer.name()) + ": " + FileErrors.reason(e));
                    allFull &= e instanceof StoreFullException;
                    discardIfFull(peer.disk(), set, e);
                }
            }
        }
        return new Result(Optional.empty(), problems, allFull);
    }

    private void copyTo(RemoteBlobStore target, SetId set, BlobList blobs, String from) throws IOException {

        long remaining = blobs.bytes();
        try (ParallelSteps steps = new ParallelSteps(transfer)) {
            for (int at = 0; at < blobs.size(); at++) {
                BlobList.Entry entry = blobs.get(at);
                long room = remaining;
                steps.add(
                        0,
                        () -> {
                            Optional<SetId> other = earlier.apply(entry.hash());
                            if (other.isEmpty() || !target.link(other.get().blob(entry.hash()), set)) {
                                target.pull(set.blob(entry.hash()), from, other.isEmpty() ? room : entry.length());
                            }
                            return (long) entry.length();
                        },
                        transfer::advance);
                remaining -= entry.length();
            }
            steps.finish();
        }
    }

    /** Part of a set is of no use, and a full disk needs the room. */
    public static void discardIfFull(BlobStore store, SetId set, IOException failure) {
        try {
            if (failure instanceof StoreFullException) {
                store.delete(set);
            }
        } catch (IOException e) {
            // It goes with its owner.
        }
    }
}
