package dev.lockstep.host;

import static java.util.Objects.requireNonNull;

import dev.lockstep.artifacts.FileMover;
import dev.lockstep.cleanup.JobFolderCleaner;
import dev.lockstep.host.capacity.HostHealth;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import dev.lockstep.worker.Host;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.TaskFailureException;
import dev.lockstep.workspace.Workspace;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches what phases need, on pooled threads, and keeps it until {@link #forget}. */
final class PhasePreparer {
    private static final Logger LOG = LoggerFactory.getLogger(PhasePreparer.class);

    private final Map<PhaseId, Entry> phases = new HashMap<>();
    private final Workspace workspace;
    private final JobFolderCleaner folderCleaner;
    private final FileMover files;
    private final Scratch scratch;
    private final HostHealth health;
    private final Host.Events events;
    private final Executor background;

    /** The state of one phase. However often it is requested, one thread fetches it, and a result is never replaced. */
    private static final class Entry {
        volatile @Nullable Preparation result;
        int unanswered;
        boolean forgotten;
    }

    PhasePreparer(Attempt.Shared shared, Tree tree, JobFolderCleaner folderCleaner) {
        Machine.State machine = shared.machine();
        this.workspace = new Workspace(
                new StoredJobs(tree),
                machine.folders(),
                shared.scratch(),
                machine.disk(),
                machine.settings().local());
        this.folderCleaner = folderCleaner;
        this.files = shared.files();
        this.scratch = shared.scratch();
        this.health = shared.health();
        this.events = shared.events();
        this.background = shared.background();
    }

    synchronized void prepare(PhaseContext phase) {
        Entry entry = phases.computeIfAbsent(phase.id(), id -> new Entry());
        entry.forgotten = false;
        if (entry.unanswered++ == 0) {
            background.execute(() -> {
                do {
                    answer(phase, entry);
                } while (isRequestedAgain(phase.id(), entry));
            });
        }
    }

    private void answer(PhaseContext phase, Entry entry) {
        try {
            if (entry.result == null) {
                entry.result = fetch(phase);
            }
            events.onPrepared(phase.id());
        } catch (IOException e) {
            health.reportWriteFailure(e);
        } catch (UnreachableException | FencedException e) {
            health.reportFetchFailure(phase.job().id(), e);
        } finally {
            folderCleaner.track(phase.job());
        }
    }

    /**
     * Whether another request came in meanwhile. A forgotten phase is removed only after its last answer, since the
     * worker may take that as the answer to a new request.
     */
    private synchronized boolean isRequestedAgain(PhaseId phase, Entry entry) {
        entry.unanswered = entry.unanswered > 1 && !entry.forgotten ? 1 : 0;
        if (entry.forgotten) {
            forget(phase);
        }
        return entry.unanswered > 0;
    }

    /** If the job is at fault the phase counts as prepared, and each of its tasks fails and says why. */
    private Preparation fetch(PhaseContext phase) throws IOException {
        String reason;
        try {
            return withDownloads(phase, workspace.prepare(phase));
        } catch (TaskFailureException | RefusedException e) {
            reason = String.valueOf(e.getMessage());
        } catch (UnreachableException | FencedException e) {
            throw e;
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.error(
                    "cannot prepare phase {} of job {}",
                    phase.phase(),
                    Text.printable(phase.job().id()),
                    e);
            reason = "the worker cannot prepare the phase: " + e;
        }
        return new Preparation.Failed(reason);
    }

    private Preparation withDownloads(PhaseContext phase, ReadyPhase ready) throws IOException, TaskFailureException {
        try {
            return new Preparation.Ready(ready, files.prepare(phase, ready, scratch));
        } catch (IOException | TaskFailureException | RuntimeException e) {
            ready.delete();
            throw e;
        }
    }

    synchronized Preparation of(PhaseId phase) {
        return requireNonNull(requireNonNull(phases.get(phase)).result, "the phase is not prepared");
    }

    synchronized void forget(PhaseId phase) {
        Entry entry = phases.get(phase);
        if (entry == null) {
            return;
        }
        entry.forgotten = true;
        if (entry.unanswered == 0) {
            phases.remove(phase);
            if (entry.result instanceof Preparation.Ready ready && ready.hasFiles()) {
                background.execute(ready::delete);
            }
        }
    }
}
