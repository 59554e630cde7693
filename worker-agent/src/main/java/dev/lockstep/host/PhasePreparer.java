package dev.lockstep.host;

import static java.util.Objects.requireNonNull;

import dev.lockstep.agent.Host;
import dev.lockstep.cleanup.JobFolderCleaner;
import dev.lockstep.host.capacity.HostHealth;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.TaskFault;
import dev.lockstep.workspace.Workspace;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches what phases need, on pooled threads, and keeps it until they are forgotten. */
final class PhasePreparer {
    private static final Logger LOG = LoggerFactory.getLogger(PhasePreparer.class);

    private final Map<PhaseId, Entry> phases = new HashMap<>();
    private final Workspace workspace;
    private final JobFolderCleaner folderCleaner;
    private final HostHealth trouble;
    private final Host.Events events;
    private final Executor background;

    /** One phase. However often it is asked for, one thread fetches it, and what that fetched is never replaced. */
    private static final class Entry {
        volatile @Nullable Preparation result;
        int unanswered;
        boolean forgotten;
    }

    PhasePreparer(Attempt.Tools tools, Tree tree, JobFolderCleaner folderCleaner) {
        Machine.Parts machine = tools.machine();
        this.workspace = new Workspace(
                new StoredJobs(tree),
                machine.folders(),
                tools.scratch(),
                machine.disk(),
                machine.settings().local());
        this.folderCleaner = folderCleaner;
        this.trouble = tools.trouble();
        this.events = tools.events();
        this.background = tools.background();
    }

    synchronized void prepare(PhaseContext phase) {
        Entry entry = phases.computeIfAbsent(phase.id(), id -> new Entry());
        entry.forgotten = false;
        if (entry.unanswered++ == 0) {
            background.execute(() -> {
                do {
                    answer(phase, entry);
                } while (isAskedAgain(phase.id(), entry));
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
            trouble.ofDisk(e);
        } catch (UnreachableException | FencedException e) {
            trouble.report("cannot fetch what job " + phase.job().id() + " needs: " + e.getMessage());
        } finally {
            folderCleaner.track(phase.job());
        }
    }

    /** A forgotten phase stays until its last answer is out, since the worker may take that for the answer to a new request. */
    private synchronized boolean isAskedAgain(PhaseId phase, Entry entry) {
        entry.unanswered = entry.unanswered > 1 && !entry.forgotten ? 1 : 0;
        if (entry.forgotten) {
            forget(phase);
        }
        return entry.unanswered > 0;
    }

    /** If the job is at fault the phase counts as prepared, and each of its tasks fails and says why. */
    private Preparation fetch(PhaseContext phase) throws IOException {
        String fault;
        try {
            ReadyPhase ready = workspace.prepare(phase);
            return new Preparation.Ready(ready);
        } catch (TaskFault | RefusedException e) {
            fault = String.valueOf(e.getMessage());
        } catch (UnreachableException | FencedException e) {
            throw e;
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.error(
                    "cannot prepare phase {} of job {}",
                    phase.phase(),
                    Text.printable(phase.job().id()),
                    e);
            fault = "the worker cannot prepare the phase: " + e;
        }
        return new Preparation.Failed(fault);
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
            if (entry.result instanceof Preparation.Ready ready && ready.phase().hasFiles()) {
                background.execute(ready.phase()::delete);
            }
        }
    }
}
