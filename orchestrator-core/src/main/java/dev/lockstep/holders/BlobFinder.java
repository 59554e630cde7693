package dev.lockstep.holders;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.BlobId;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.DamagedBlobException;
import dev.lockstep.files.BlobSource;
import dev.lockstep.files.FilesUnavailableException;
import dev.lockstep.files.StoredFiles;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Reads each blob from the first place that has it undamaged: this process's own store, the agents that were given it,
 * and then any other agent, since {@code drain} hands blobs on without a record.
 */
public final class BlobFinder implements BlobSource {
    private final OwnStores own;
    private final Peers peers;

    public BlobFinder(OwnStores own, Peers peers) {
        this.own = own;
        this.peers = peers;
    }

    @Override
    public Blob get(StoredFiles files, HashCode hash) {
        Search search = new Search(files, hash);
        return search.inOwnStore()
                .or(() -> search.among(peers.all()))
                .or(() -> search.among(peers.current()))
                .orElseThrow(search::failure);
    }

    private final class Search {
        private final StoredFiles files;
        private final BlobId blob;
        private final List<String> holders;
        private final Set<String> askedRegistrations = new HashSet<>();
        private final Set<String> askedWorkers = new HashSet<>();

        /** The artifact stores that have answered, so that no other agent need ask them again. */
        private final Set<String> searchedStores = new HashSet<>();

        private final List<String> problems = new ArrayList<>();
        private boolean temporary;

        Search(StoredFiles files, HashCode hash) {
            this.files = files;
            this.blob = files.id().blob(hash);
            this.holders = files.summary().holders();
        }

        Optional<Blob> inOwnStore() {
            BlobStore store = own.forSet(files.summary()).orElse(null);
            if (store == null) {
                return Optional.empty();
            }
            askedWorkers.add(store.name());
            try {
                Optional<Blob> found = readFrom(store, holders.isEmpty() || holders.contains(store.name()));
                searchedStores.add(store.name());
                return found;
            } catch (IOException e) {
                onNoAnswer(store, e);
                return Optional.empty();
            }
        }

        Optional<Blob> among(List<Peer> agents) {
            // The order of the holders differs from blob to blob, so that they share the load.
            List<Peer> inOrder = agents.stream()
                    .filter(peer -> !own.isOwn(peer.name())
                            && askedRegistrations.add(peer.info().registration()))
                    .sorted(Comparator.comparing(peers::hasFailed)
                            .thenComparing(peer -> !holders.contains(peer.name()))
                            .thenComparing((first, second) -> Peer.inOrderFor(
                                            holders.contains(first.name())
                                                    ? blob.key()
                                                    : blob.set().key())
                                    .compare(first, second)))
                    .toList();
            for (Peer peer : inOrder) {
                Optional<Blob> found = ask(peer);
                if (found.isPresent()) {
                    return found;
                }
            }
            return Optional.empty();
        }

        private Optional<Blob> ask(Peer peer) {
            String shared = peer.info().artifactStore();
            if (holders.isEmpty() && (shared == null || searchedStores.contains(shared))) {
                return Optional.empty();
            }
            BlobStore store = holders.isEmpty() ? peer.sharedStore().orElseThrow() : peer.disk();
            boolean shouldHaveIt = holders.isEmpty() || holders.contains(peer.name());
            askedWorkers.add(peer.name());
            try {
                Optional<Blob> found = readFrom(store, shouldHaveIt);
                searchedStores.add(String.valueOf(shared));
                return found;
            } catch (IOException e) {
                peers.onFailure(peer);
                if (shouldHaveIt) {
                    onNoAnswer(store, e);
                }
                return Optional.empty();
            }
        }

        private Optional<Blob> readFrom(BlobStore store, boolean shouldHaveIt) throws IOException {
            try {
                Optional<Blob> found = store.read(blob);
                if (found.isEmpty() && shouldHaveIt) {
                    problems.add(store.name() + " no longer has all of them");
                }
                return found;
            } catch (DamagedBlobException e) {
                if (store.verify(blob)) {
                    // The damage was done on the way.
                    return store.read(blob);
                }
                problems.add("the copy of " + store.name() + " is damaged");
                return Optional.empty();
            }
        }

        private void onNoAnswer(BlobStore store, IOException failure) {
            temporary = true;
            problems.add(store.name() + " did not give them (" + FileErrors.reason(failure) + ")");
        }

        FilesUnavailableException failure() {
            List<String> away = holders.stream()
                    .filter(name -> !askedWorkers.contains(name))
                    .map(Text::printable)
                    .toList();
            if (!away.isEmpty()) {
                temporary = true;
                problems.add(String.join(" and ", away)
                        + (away.size() == 1 ? " holds them, and is away" : " hold them, and are away"));
            } else if (problems.isEmpty()) {
                temporary = true;
                problems.add("they are in an artifact store, and no agent with --artifact-store is running");
            }
            return new FilesUnavailableException(
                    "cannot read " + files.origin() + ": " + Text.some(problems), temporary);
        }
    }
}
