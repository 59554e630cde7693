package dev.lockstep.host;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Output;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskArtifacts;
import dev.lockstep.store.BucketOutputs;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.Results;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.SizedContent;
import dev.lockstep.workspace.Disk;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.TaskFailureException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/**
 * For {@code follows}: finds the output and the artifacts of each task's partner, on the attempt's own thread. A task is offered only after
 * its partner's success is stored, so the read that an offer's first task makes also serves the others.
 *
 * <p>An output counts as empty only on evidence: the partner's stored success, or counts of no output that are at least
 * as new as the offer. So a ZooKeeper server that lags cannot cause an empty input.
 */
final class PartnerOutputs {
    /** Each takes up to about 200 KiB of heap, and one open file if its outputs are large. */
    private static final int BUCKETS_CACHED = 32;

    /** Each read uses a few MiB of heap, and delays the lease's renewals, which share its connection. */
    private static final int MAX_READS = 3;

    private final Tree tree;
    private final Scratch scratch;
    private final Disk disk;
    private final Executor background;
    private final Semaphore reads = new Semaphore(MAX_READS, true);
    private final Map<PhaseId, Follower> followers = new ConcurrentHashMap<>();

    /** Each value is its own lock. */
    private final Cache<BucketId, BucketOutputs> buckets = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(BUCKETS_CACHED)
            .<BucketId, BucketOutputs>removalListener(removed -> clear(requireNonNull(removed.getValue())))
            .build();

    private record BucketId(RunId run, int number) {}

    /** What an open phase knows about the run that it follows. */
    private final class Follower {
        private final RunId followed;
        private boolean hasOutput;

        /** The number of the last offer that was made while the followed run had no output. Numbers only grow. */
        private int lastOfferWithoutOutput = -1;

        Follower(RunId followed) {
            this.followed = followed;
        }

        synchronized boolean mayHaveOutput(OfferId offer) {
            if (offer.number() > lastOfferWithoutOutput && !hasOutput) {
                // The run is read after the offer, so if the offer is there, the counts include its tasks' partners.
                List<Optional<Node>> nodes = tree.read(List.of(Mailboxes.path(offer), Jobs.path(followed)));
                List<PhaseRun> run = Codec.decodeAll(nodes.subList(1, 2), PhaseRun.class);
                if (nodes.get(0).isPresent() && !run.isEmpty()) {
                    hasOutput = run.get(0).counts().output().bytes() > 0;
                    lastOfferWithoutOutput = hasOutput ? lastOfferWithoutOutput : offer.number();
                }
            }
            return offer.number() > lastOfferWithoutOutput;
        }
    }

    PartnerOutputs(Tree tree, Scratch scratch, Disk disk, Executor background) {
        this.background = background;
        this.tree = tree;
        this.scratch = scratch;
        this.disk = disk;
    }

    /**
     * The output of a task's partner, which is empty if the phase follows none. A large one is fetched as it is written.
     *
     * @throws UnreachableException if the connection is down
     * @throws TaskFailureException if the partner's success is not stored, or the disk works but is too small
     */
    SizedContent of(PhaseContext phase, OfferId offer, int index) throws IOException, TaskFailureException {
        RunId run = phase.followed();
        if (run == null) {
            return SizedContent.EMPTY;
        }
        try {
            if (!followers.computeIfAbsent(phase.id(), id -> new Follower(run)).mayHaveOutput(offer)) {
                return SizedContent.EMPTY;
            }
            SizedContent output = find(run, index, bucket -> bucket.outputOf(index));
            return output.size() > Output.INLINE_BYTES
                    ? new SizedContent(output.size(), out -> download(output, out))
                    : output;
        } catch (UncheckedIOException e) {
            throw new TaskFailureException("cannot read its partner's output: " + requireNonNull(e.getMessage()));
        }
    }

    /** The artifacts of a task's partner. It throws as {@link #of} does. */
    TaskArtifacts artifactsOf(PhaseContext phase, int index) throws IOException, TaskFailureException {
        return find(requireNonNull(phase.followed()), index, bucket -> bucket.artifactsOf(index));
    }

    private interface Lookup<T> {
        Optional<T> in(BucketOutputs bucket) throws IOException;
    }

    private <T> T find(RunId run, int index, Lookup<T> lookup) throws IOException, TaskFailureException {
        BucketOutputs bucket = buckets.asMap()
                .computeIfAbsent(
                        new BucketId(run, index / Results.BUCKET_TASKS),
                        id -> new BucketOutputs(tree, run, id.number(), () -> scratch.newPath("outputs")));
        synchronized (bucket) {
            Optional<T> found = lookup.in(bucket);
            if (found.isEmpty()) {
                refresh(bucket);
                found = lookup.in(bucket);
            }
            if (found.isEmpty()) {
                tree.sync();
                refresh(bucket);
                found = lookup.in(bucket);
            }
            return found.orElseThrow(() -> new TaskFailureException("its partner's success is not stored"));
        }
    }

    private void refresh(BucketOutputs bucket) throws IOException, TaskFailureException {
        reads.acquireUninterruptibly();
        try {
            bucket.refresh();
        } catch (IOException e) {
            bucket.clear();
            // If the disk works after this clean-up, the outputs themselves filled it, and would do so again.
            if (e instanceof FileNotFoundException || disk.probe() != null) {
                throw e;
            }
            throw new TaskFailureException("the outputs of the phase that it follows do not fit on the worker's disk ("
                    + FileErrors.reason(e) + ")");
        } finally {
            reads.release();
        }
    }

    private void download(SizedContent output, OutputStream out) throws IOException {
        reads.acquireUninterruptibly();
        try {
            output.writer().writeTo(out);
        } finally {
            reads.release();
        }
    }

    /** Frees, on another thread, what only this phase needed. */
    void forget(PhaseId phase) {
        Follower gone = followers.remove(phase);
        if (gone != null && followers.values().stream().noneMatch(other -> other.followed.equals(gone.followed))) {
            background.execute(
                    () -> buckets.asMap().keySet().removeIf(id -> id.run().equals(gone.followed)));
        }
    }

    void close() {
        buckets.invalidateAll();
    }

    private static void clear(BucketOutputs bucket) {
        synchronized (bucket) {
            bucket.clear();
        }
    }
}
