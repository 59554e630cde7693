package dev.lockstep.holders;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.Owner;
import dev.lockstep.blobs.RemoteBlobStore;
import dev.lockstep.blobs.SetId;
import dev.lockstep.files.FileSetWriter;
import dev.lockstep.files.FilesUnavailableException;
import dev.lockstep.files.Transfer;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.store.Shipper;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Items;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Sends a job's large files to an agent: into its artifact store if agents have one, and otherwise onto its disk, from
 * where a second agent copies them. Jobs from one folder go to the same two agents, which are sent no blob that they have from a
 * recent submission.
 */
public final class Uploader implements Shipper {
    private static final int RECENT_SUBMISSIONS = 50;

    /** Enough for some 400 GiB, in about 10 MiB of heap. */
    private static final int REMEMBERED_BLOBS = 100_000;

    private final Tree tree;
    private final Peers peers;
    private final Transfer.Observer observer;
    private final Consumer<String> warnings;

    public Uploader(Tree tree, Peers peers, Transfer.Observer observer, Consumer<String> warnings) {
        this.tree = tree;
        this.peers = peers;
        this.observer = observer;
        this.warnings = warnings;
    }

    @Override
    public Map<String, FileSet> ship(Submission submission, String bundle) {
        String folder = requireNonNull(submission.spec().folder());
        Owners owners = Owners.of(tree);
        List<Peer> agents = new ArrayList<>(peers.forCopy(peers.current(), folder, Set.of()));
        if (agents.isEmpty()) {
            throw new FilesUnavailableException(
                    "this job has files to send, and no agent is running to take them", true);
        }
        if (agents.stream().anyMatch(peer -> peer.sharedStore().isPresent())) {
            agents.removeIf(peer -> peer.sharedStore().isEmpty());
        }
        List<String> problems = new ArrayList<>();
        for (Peer peer : agents) {
            RemoteBlobStore store = peer.sharedStore().orElseGet(peer::disk);
            try {
                return new Destination(peer, store, owners).send(submission, bundle, Path.of(folder));
            } catch (IOException e) {
                peers.onFailure(peer);
                problems.add(store.name() + ": " + FileErrors.reason(e));
            }
        }
        throw new FilesUnavailableException(
                "no agent took the job's files, so it was not stored: " + Text.some(problems), true);
    }

    private final class Destination {
        private final Peer peer;
        private final RemoteBlobStore store;
        private final Owners owners;

        /** By the first 64 bits of their hashes. A wrong match only costs a request. */
        private final Map<Long, SetId> earlier = new ConcurrentHashMap<>();

        Destination(Peer peer, RemoteBlobStore store, Owners owners) {
            this.peer = peer;
            this.store = store;
            this.owners = owners;
        }

        Map<String, FileSet> send(Submission submission, String bundle, Path folder) throws IOException {
            listEarlier();
            long bytes = submission.uploads().values().stream()
                    .mapToLong(Submission.Upload::bytes)
                    .sum();
            Transfer transfer = observer.begin("sending");
            transfer.expect(bytes);
            Map<String, FileSet> sent = new TreeMap<>();
            for (Map.Entry<String, Submission.Upload> upload :
                    submission.uploads().entrySet()) {
                SetId set = owners.ofUpload(bundle, upload.getKey());
                Items items = Items.fromTerminated(upload.getValue().names());
                Iterator<byte[]> names = IntStream.range(0, items.size())
                        .mapToObj(at -> items.get(at).array())
                        .iterator();
                try {
                    sent.put(upload.getKey(), FileSetWriter.write(folder, names, blob -> put(set, blob), transfer));
                } catch (IOException e) {
                    Replication.discardIfFull(store, set, e);
                    throw e;
                }
            }
            if (peer.sharedStore().isEmpty()) {
                Transfer copying = observer.begin("replicating");
                copying.expect(bytes);
                for (Map.Entry<String, FileSet> upload : sent.entrySet()) {
                    upload.setValue(upload.getValue()
                            .withHolders(
                                    holdersAfterCopying(owners.ofUpload(bundle, upload.getKey()), folder, copying)));
                }
            }
            return sent;
        }

        /** A bundle's token starts with the time at which it was made. */
        private void listEarlier() throws IOException {
            List<Owner> recent = store.owners().stream()
                    .filter(owner -> owners.bundleOf(owner).isPresent())
                    .sorted(Comparator.comparing(Owner::key).reversed())
                    .limit(RECENT_SUBMISSIONS)
                    .toList();
            Interner<SetId> sets = Interners.newStrongInterner();
            for (Owner owner : recent) {
                if (earlier.size() < REMEMBERED_BLOBS) {
                    store.list(owner, (blob, length) -> {
                        if (earlier.size() < REMEMBERED_BLOBS) {
                            earlier.putIfAbsent(blob.hash().asLong(), sets.intern(blob.set()));
                        }
                    });
                }
            }
        }

        private Optional<SetId> earlierSetWith(HashCode hash) {
            return Optional.ofNullable(earlier.get(hash.asLong()));
        }

        private void put(SetId set, Blob blob) throws IOException {
            Optional<SetId> other = earlierSetWith(blob.hash());
            if (other.isEmpty() || !store.link(other.get().blob(blob.hash()), set)) {
                store.put(set, blob);
            }
        }

        private List<String> holdersAfterCopying(SetId set, Path folder, Transfer transfer) throws IOException {
            Replication.Result copy = new Replication(peers, transfer, any -> folder.toString(), this::earlierSetWith)
                    .copy(set, store, peer.name(), Set.of());
            if (copy.holder().isPresent()) {
                return List.of(peer.name(), copy.holder().get());
            }
            if (!copy.problems().isEmpty()) {
                // If it was the first agent that failed, this throws, and the files go to the next.
                store.owners();
                warnings.accept("only " + store.name() + " holds the job's files, because no other agent took a copy: "
                        + Text.some(copy.problems()));
            }
            return List.of(peer.name());
        }
    }
}
