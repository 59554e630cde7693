package dev.lockstep.coordinator;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.lockstep.events.CoordinatorEvent;
import dev.lockstep.job.state.Archive;
import dev.lockstep.scheduler.Scheduler;
import dev.lockstep.scheduler.Scheduler.Decision;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.DecisionTime;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.store.Inbox;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.ResultWriter;
import dev.lockstep.store.StoredArchive;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Fence;
import dev.lockstep.store.tree.FencedWriter;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One term of leadership. It keeps nothing that it could not read again, so a successor starts exactly as it recovers
 * from a rejected transaction: by loading the store.
 */
public final class Coordinator implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Coordinator.class);
    /** A write that is rejected this often in a row, each time after a fresh load, is a fault and not a race. */
    private static final int MOST_REJECTIONS = 10;

    private static final int LEDGER_TRIES_PER_STEP = 3;

    private final Tree tree;
    private final Fence fence;
    private final Scheduler scheduler;
    private final ProgressLog log;
    private final StateLoader loader;
    private final GarbageCollector garbage;
    private final ResultWriter results;
    private @Nullable FencedWriter writer;
    private @Nullable Commit unconfirmed;
    /** The paths at which decisions have been rejected since one was last committed. */
    private final Multiset<String> rejections = HashMultiset.create();

    private long completedSteps;
    private volatile Load load = Load.NONE;

    /** What the metrics show: the tasks that wait for a worker, the bytes that jobs take in the store, and how jobs fare. */
    public record Load(long queuedTasks, long storedBytes, JobHealth jobs) {
        public static final Load NONE = new Load(0, 0, new JobHealth(List.of(), List.of()));
    }

    private record Commit(List<Op> operations, Runnable onCommitted, Consumer<ConflictException> onRejected) {}

    /**
     * @param lines takes the progress log
     * @param wake called, on any thread, when {@link #step} has something new to look at
     */
    public Coordinator(Tree tree, Fence fence, Retention retention, Consumer<CoordinatorEvent> lines, Runnable wake) {
        this(tree, new StoredArchive(tree), fence, retention, lines, wake);
    }

    Coordinator(
            Tree tree,
            Archive archive,
            Fence fence,
            Retention retention,
            Consumer<CoordinatorEvent> lines,
            Runnable wake) {
        this.tree = tree;
        this.fence = fence;
        this.scheduler =
                new Scheduler(archive, retention, (job, exception) -> Causes.of("job number " + job, exception));
        this.log = new ProgressLog(lines);
        this.garbage = new GarbageCollector(tree);
        this.loader = new StateLoader(tree, fence, archive, log, garbage, wake);
        this.results = new ResultWriter(tree);
    }

    /**
     * Reads, decides and commits once.
     *
     * @return when to step again, unless woken before
     * @throws UnreachableException if ZooKeeper is; step again when it is back
     * @throws FencedException if this term has ended
     */
    public long step(DecisionTime time) {
        long now = time.millis();
        if (unconfirmed != null) {
            commit(unconfirmed);
        }
        if (writer == null) {
            writer = new FencedWriter(
                    tree, fence, tree.read(fence.counter()).orElseThrow().version());
        }
        long wakeAt;
        try {
            wakeAt = decide(time);
        } catch (UnreachableException e) {
            if (unconfirmed == null) {
                startOver();
            }
            throw e;
        }
        List<Op> deletions = garbage.nextBatch();
        if (!deletions.isEmpty()) {
            commit(new Commit(deletions, () -> {}, conflict -> startOver()));
            return now;
        }
        return Math.min(wakeAt, log.flushProgress(now));
    }

    private long decide(DecisionTime time) {
        ClusterState state = loader.refresh();
        Decision decision = scheduler.decide(state, time);
        Transaction transaction = transaction(state, decision);
        Optional<Long> oversized = transaction.oversizedJob();
        if (oversized.isPresent()) {
            scheduler.blame(
                    oversized.get(),
                    "one step of it takes " + Text.size(transaction.bytes())
                            + ", which is more than ZooKeeper can write at once");
            startOver();
            return time.millis();
        }
        if (!commit(new Commit(
                transaction.operations(),
                () -> onCommitted(decision),
                conflict -> onRejected(transaction, conflict)))) {
            return time.millis();
        }
        load = new Load(
                state.queuedTasks(),
                state.storedBytes(),
                new JobHealth(
                        state.kept().outcomes(),
                        state.kept().isKeeping() ? state.schedules().all() : List.of()));
        return Math.min(decision.wakeAt(), writeLedger(state, time));
    }

    /**
     * Submits write the ledger too. So that they cannot always win, this rereads it and tries again at once, as they
     * do.
     */
    private long writeLedger(ClusterState state, DecisionTime time) {
        for (int tries = 0; tries < LEDGER_TRIES_PER_STEP && loader.current().isPresent(); tries++) {
            Decision decision = scheduler.decideLedger(state, time);
            if (decision.changes().isEmpty()) {
                return decision.wakeAt();
            }
            Runnable apply = () -> {
                decision.changes().forEach(state::apply);
                log.onCommitted(decision.changes());
            };
            if (commit(new Commit(transaction(state, decision).operations(), apply, this::onLedgerRejected))) {
                break;
            }
            state.onLedger(new Jobs(tree).ledger());
        }
        return time.millis();
    }

    private Transaction transaction(ClusterState state, Decision decision) {
        return new TransactionBuilder(state, results, new Inbox(tree)).build(decision.changes());
    }

    private boolean commit(Commit commit) {
        unconfirmed = commit;
        try {
            if (!commit.operations().isEmpty()) {
                requireNonNull(writer).commit(commit.operations());
            }
        } catch (ConflictException e) {
            LOG.debug("someone wrote first: {}", e.getMessage());
            unconfirmed = null;
            commit.onRejected().accept(e);
            return false;
        }
        unconfirmed = null;
        commit.onCommitted().run();
        return true;
    }

    private void onCommitted(Decision decision) {
        scheduler.onCommitted();
        log.onCommitted(decision.changes());
        rejections.clear();
        completedSteps++;
    }

    private void onRejected(Transaction transaction, ConflictException conflict) {
        if (rejections.add(conflict.path(), 1) + 1 >= MOST_REJECTIONS) {
            rejections.clear();
            transaction
                    .jobOf(conflict.path())
                    .ifPresent(job -> scheduler.blame(
                            job, "ZooKeeper keeps rejecting its changes (" + conflict.getMessage() + ")"));
        }
        startOver();
    }

    private void onLedgerRejected(ConflictException conflict) {
        if (!conflict.path().equals(Layout.LEDGER)) {
            startOver();
        }
    }

    private void startOver() {
        scheduler.onDiscarded();
        loader.discard();
        results.forget();
    }

    public Load load() {
        return load;
    }

    /** How many decisions it has committed, those that changed nothing included. */
    long completedSteps() {
        return completedSteps;
    }

    /** The loader, while what it holds has been committed. */
    Optional<StateLoader> committedState() {
        return unconfirmed == null ? Optional.of(loader) : Optional.empty();
    }

    @Override
    public void close() {
        loader.close();
    }
}
