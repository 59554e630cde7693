package dev.lockstep.cleanup;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.Owner;
import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.holders.OwnStores;
import dev.lockstep.holders.Owners;
import dev.lockstep.store.ClusterIdentity;
import dev.lockstep.store.DeletionQueue;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the blobs of runs and submissions that were deleted, whether or not this agent saw it happen. It keeps those of
 * other clusters, and of jobs that a restore has lost. An agent that has no blobs and no artifact store sets no watch.
 */
public final class BlobCleaner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BlobCleaner.class);

    /** A loop deletes a run in every round. Those of this long are handled together. */
    private static final Duration DELAY = Duration.ofMillis(500);

    private static final Duration DELAY_AFTER_FAILURE = Duration.ofMinutes(1);
    private static final Duration DELAY_IN_OUTAGE = Duration.ofSeconds(2);

    /** Of the agents that share an artifact store, the first so many by name clean it. */
    private static final int SHARED_STORE_CLEANERS = 3;

    private final Tree tree;
    private final OwnStores stores;
    private final boolean local;
    private final Consumer<Owner> onDeleted;
    private final Threads threads;
    private final ChangedPaths marks;
    private final Set<Owner> tracked = ConcurrentHashMap.newKeySet();
    private final Set<Owner> unchecked = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private boolean watching;

    /** The timer only hands work to the pool. */
    public record Threads(ScheduledExecutorService timer, Executor pool) {}

    /** The artifact store of a {@code local} run is nobody else's. */
    public BlobCleaner(Tree tree, OwnStores stores, boolean local, Consumer<Owner> onDeleted, Threads threads) {
        this.tree = tree;
        this.stores = stores;
        this.local = local;
        this.onDeleted = onDeleted;
        this.threads = threads;
        this.marks = new ChangedPaths(
                tree, List.of(Layout.TRASH), (path, change) -> change == Tree.Change.CREATED, () -> schedule(DELAY));
    }

    public void start() {
        schedule(Duration.ZERO);
    }

    /** Notes that this agent has written blobs of an owner, which may have been deleted just before. */
    public void track(Owner owner) {
        if (tracked.add(owner)) {
            unchecked.add(owner);
            schedule(DELAY);
        }
    }

    @Override
    public void close() {
        marks.close();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void schedule(Duration delay) {
        if (!scheduled.getAndSet(true)) {
            threads.timer().schedule(() -> threads.pool().execute(this::run), delay.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private synchronized void run() {
        scheduled.set(false);
        try {
            watching = watching
                    || !tracked.isEmpty()
                    || (!local && stores.shared() != null)
                    || !storedOwners(true).isEmpty();
            if (watching) {
                cleanUp();
            }
        } catch (IOException | UnreachableException | FencedException | RefusedException e) {
            if (e instanceof IOException failure && !Thread.currentThread().isInterrupted()) {
                LOG.warn(
                        "cannot delete the files of deleted jobs, and will try again: {}",
                        FileErrors.describe(failure));
            }
            marks.invalidate();
            Duration delay =
                    e instanceof IOException || e instanceof RefusedException ? DELAY_AFTER_FAILURE : DELAY_IN_OUTAGE;
            threads.timer().schedule(() -> schedule(Duration.ZERO), delay.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private void cleanUp() throws IOException {
        Optional<Set<String>> marked = marks.take()
                .map(paths -> paths.stream().map(DeletionQueue::markedBy).collect(Collectors.toSet()));
        Set<Owner> written = Set.copyOf(unchecked);
        unchecked.removeAll(written);
        // Without a sync, a run that a lagging server does not have yet would look deleted.
        tree.sync();
        Owners owners = Owners.of(tree);
        boolean cleansShared = cleansSharedStore();
        Set<Owner> suspects = new HashSet<>(written);
        if (!marked.equals(Optional.of(Set.of()))) {
            Sets.union(tracked, storedOwners(cleansShared)).stream()
                    .filter(owner -> marked.isEmpty()
                            || owners.nodeOf(owner).stream()
                                    .anyMatch(node -> marked.get().contains(node)
                                            || marked.get().contains(Layout.parent(node))))
                    .forEach(suspects::add);
        }
        for (Owner owner : suspects) {
            if (isDeleted(owner, owners)) {
                delete(owner, cleansShared || written.contains(owner));
            }
        }
    }

    private boolean cleansSharedStore() {
        BlobStore shared = stores.shared();
        if (shared == null || local) {
            return local;
        }
        Workers workers = new Workers(tree);
        return tree.children(Layout.WORKERS).stream()
                .map(name -> workers.find(Layout.unescape(name)).orElse(null))
                .filter(worker -> worker != null && shared.name().equals(worker.artifactStore()))
                .limit(SHARED_STORE_CLEANERS)
                .anyMatch(worker -> requireNonNull(worker)
                        .name()
                        .equals(requireNonNull(stores.disk()).name()));
    }

    private Set<Owner> storedOwners(boolean withShared) throws IOException {
        Set<Owner> owners = new HashSet<>(requireNonNull(stores.disk()).owners());
        if (withShared && stores.shared() != null) {
            owners.addAll(stores.shared().owners());
        }
        return owners;
    }

    private boolean isDeleted(Owner owner, Owners owners) {
        String node = owners.nodeOf(owner).orElse(null);
        if (node == null) {
            return false;
        }
        // The marks are read first, since a mark goes only after its node.
        List<Optional<Node>> found =
                tree.read(List.of(DeletionQueue.markOf(Layout.parent(node)), DeletionQueue.markOf(node), node));
        boolean gone = found.get(0).isPresent()
                || found.get(1).isPresent()
                || found.get(2).isEmpty();
        return gone && !owners.runOf(owner).map(this::mayBeLostInRestore).orElse(false);
    }

    private boolean mayBeLostInRestore(Owners.Run run) {
        Jobs jobs = new Jobs(tree);
        long number = run.id().job();
        // The ledger is read first, because an agent that raises it records the lost jobs in the same transaction.
        return number > jobs.ledger().value().lastJob()
                || jobs.read(number)
                        .filter(job -> !job.isStandIn())
                        .map(job -> job.header().submittedAt() != run.submittedAt())
                        .orElseGet(() -> ClusterIdentity.read(tree)
                                .map(cluster -> cluster.mayHaveLost(number, run.submittedAt()))
                                .orElse(true));
    }

    private void delete(Owner owner, boolean alsoShared) throws IOException {
        // First, so that a write during the deletion brings the owner back for another check.
        tracked.remove(owner);
        onDeleted.accept(owner);
        try {
            requireNonNull(stores.disk()).delete(owner);
            if (alsoShared && stores.shared() != null) {
                stores.shared().delete(owner);
            }
        } catch (DirectoryNotEmptyException e) {
            track(owner);
        }
    }
}
