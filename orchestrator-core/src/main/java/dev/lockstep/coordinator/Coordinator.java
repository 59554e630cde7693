package dev.lockstep.coordinator;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.Archive;
import dev.lockstep.scheduler.Change;
import dev.lockstep.scheduler.ClusterState;
import dev.lockstep.scheduler.Retention;
import dev.lockstep.scheduler.Scheduler;
import dev.lockstep.scheduler.Scheduler.Decision;
import dev.lockstep.store.ConflictException;
import dev.lockstep.store.DeletedException;
import dev.lockstep.store.Fence;
import dev.lockstep.store.FencedWriter;
import dev.lockstep.store.Op;
import dev.lockstep.store.ResultWriter;
import dev.lockstep.store.StoredArchive;
import dev.lockstep.store.Tree;
import dev.lockstep.store.UnreachableException;
import java.util.List;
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
    private static final long RELOAD_PAUSE_MILLIS = 100;

    private final Tree tree;
    private final Fence fence;
    private final Scheduler scheduler;
    private final ProgressLog log;
    private final Mirror mirror;
    private final Janitor janitor;
    private final ResultWriter results;
    private @Nullable FencedWriter writer;
    private @Nullable Commit unconfirmed;
    private volatile Load load = Load.NONE;

    /** How much the cluster has to do, and holds. */
    public record Load(long queuedTasks, long storedBytes) {
        public static final Load NONE = new Load(0, 0);
    }

    private record Commit(List<Op> operations, List<Change> changes) {}

    /**
     * @param lines takes the progress log
     * @param wake called, on any thread, when {@link #step} has something new to look at
     */
    public Coordinator(Tree tree, Fence fence, Retention retention, Consumer<String> lines, Runnable wake) {
        Archive archive = new StoredArchive(tree);
        this.tree = tree;
        this.fence = fence;
        this.scheduler = new Scheduler(archive, retention);
        this.log = new ProgressLog(lines);
        this.janitor = new Janitor(tree);
        this.mirror = new Mirror(tree, fence, archive, log, janitor, wake);
        this.results = new ResultWriter(tree);
    }

    /**
     * Reads, decides and commits once.
     *
     * @return when to step again, unless woken before
     * @throws UnreachableException if ZooKeeper is; step again when it is back
     * @throws FencedException if this term has ended
     */
    public long step(long now) {
        if (unconfirmed != null) {
            commit(unconfirmed);
        }
        Decision decision = decide(now);
        if (unconfirmed != null && !commit(unconfirmed)) {
            return now;
        }
        List<Op> sweeping = janitor.nextBatch();
        if (!sweeping.isEmpty()) {
            commit(new Commit(sweeping, List.of()));
            return now;
        }
        return Math.min(decision.wakeAt(), log.flushProgress(now));
    }

    private Decision decide(long now) {
        if (writer == null) {
            writer = new FencedWriter(
                    tree, fence, tree.read(fence.counter()).orElseThrow().version());
        }
        try {
            ClusterState state = mirror.refresh();
            Decision decision = scheduler.decide(state, now);
            unconfirmed = new Commit(new Transaction(results).of(decision.changes()), decision.changes());
            load = new Load(state.queuedTasks(), state.storedBytes());
            return decision;
        } catch (UnreachableException e) {
            startOver();
            throw e;
        } catch (DeletedException e) {
            // A schedule was replaced a moment ago, or a successor is at work. Loading again shows which.
            startOver();
            return new Decision(List.of(), now + RELOAD_PAUSE_MILLIS);
        }
    }

    private boolean commit(Commit commit) {
        unconfirmed = commit;
        try {
            if (!commit.operations().isEmpty()) {
                requireNonNull(writer).commit(commit.operations());
            }
            log.onCommitted(commit.changes());
            unconfirmed = null;
            return true;
        } catch (ConflictException e) {
            LOG.debug("someone wrote first, so the store is read again: {}", e.getMessage());
            unconfirmed = null;
            startOver();
            return false;
        }
    }

    private void startOver() {
        mirror.discard();
        results.forget();
    }

    public Load load() {
        return load;
    }

    @Override
    public void close() {
        mirror.close();
    }
}
