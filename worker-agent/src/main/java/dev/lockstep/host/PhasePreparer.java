package dev.lockstep.host;

import static java.util.Objects.requireNonNull;

import dev.lockstep.agent.Host;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.RefusedException;
import dev.lockstep.job.Text;
import dev.lockstep.store.FencedException;
import dev.lockstep.store.Tree;
import dev.lockstep.store.UnreachableException;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.TaskFault;
import dev.lockstep.workspace.Workspace;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches what phases need, on pooled threads, and keeps it until they are forgotten. */
final class PhasePreparer {
    private static final Logger LOG = LoggerFactory.getLogger(PhasePreparer.class);

    private final Map<PhaseId, CompletableFuture<Preparation>> phases = new ConcurrentHashMap<>();
    private final Workspace workspace;
    private final Sweeper sweeper;
    private final Trouble trouble;
    private final Host.Events events;
    private final Executor chores;

    PhasePreparer(Attempt.Tools tools, Tree tree, Sweeper sweeper) {
        Machine.Parts machine = tools.machine();
        this.workspace = new Workspace(
                new StoredJobs(tree),
                machine.folders(),
                tools.scratch(),
                machine.disk(),
                machine.settings().local());
        this.sweeper = sweeper;
        this.trouble = tools.trouble();
        this.events = tools.events();
        this.chores = tools.chores();
    }

    void prepare(PhaseContext phase) {
        CompletableFuture<Preparation> result = new CompletableFuture<>();
        discard(phases.put(phase.id(), result));
        chores.execute(() -> {
            try {
                result.complete(fetch(phase));
                events.onPrepared(phase.id());
            } catch (IOException e) {
                trouble.ofDisk(e);
            } catch (UnreachableException | FencedException e) {
                trouble.report("cannot fetch what job " + phase.job().id() + " needs: " + e.getMessage());
            } finally {
                sweeper.track(phase.job());
            }
        });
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

    Preparation of(PhaseId phase) {
        return requireNonNull(requireNonNull(phases.get(phase)).getNow(null), "the phase is not prepared");
    }

    void forget(PhaseId phase) {
        discard(phases.remove(phase));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void discard(@Nullable CompletableFuture<Preparation> phase) {
        if (phase != null) {
            phase.thenAccept(preparation -> {
                if (preparation instanceof Preparation.Ready ready
                        && !ready.phase().files().isEmpty()) {
                    chores.execute(ready.phase().files()::delete);
                }
            });
        }
    }
}
