package dev.lockstep.host;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import dev.lockstep.agent.Host;
import dev.lockstep.job.AttemptId;
import dev.lockstep.job.GangStart;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.RefusedException;
import dev.lockstep.job.Text;
import dev.lockstep.process.Supervisor;
import dev.lockstep.store.FencedException;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Tree;
import dev.lockstep.store.UnreachableException;
import dev.lockstep.workspace.ReadyPhase;
import dev.lockstep.workspace.Scratch;
import dev.lockstep.workspace.TaskFault;
import dev.lockstep.workspace.Workspace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out a worker's decisions with real processes. All that may block happens on pooled threads. */
final class ProcessHost implements Host {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessHost.class);
    private static final Duration WIND_DOWN = Duration.ofSeconds(5);

    private final ExecutorService taskThreads = Threads.pool("task");
    private final ExecutorService chores = Threads.pool("workspace");
    private final Map<PhaseId, CompletableFuture<Attempt.Preparation>> phases = new ConcurrentHashMap<>();
    private final Map<AttemptId, Attempt> attempts = new ConcurrentHashMap<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Attempt.Tools tools;
    private final Workspace workspace;
    private final Sweeper sweeper;
    private final Tree.Watch deletions;

    ProcessHost(Machine.Parts machine, Supervisor supervisor, Tree tree, Events events) {
        MachineSettings settings = machine.settings();
        Scratch scratch = new Scratch(settings.folder().resolve("scratch"));
        Trouble trouble = new Trouble(machine.disk(), tree, events, chores);
        tools = new Attempt.Tools(machine, supervisor, scratch, new Gpus(settings.gpus()), trouble, events, chores);
        workspace = new Workspace(new StoredJobs(tree), machine.folders(), scratch, machine.disk(), settings.local());
        sweeper = new Sweeper(tree, machine.folders(), chores);
        try {
            deletions = tree.watch(Layout.IDS, sweeper);
        } catch (RuntimeException e) {
            supervisor.close();
            throw e;
        }
        sweeper.onReconnected();
    }

    @Override
    public void prepare(PhaseContext phase) {
        CompletableFuture<Attempt.Preparation> result = new CompletableFuture<>();
        discard(phases.put(phase.id(), result));
        chores.execute(() -> {
            try {
                result.complete(fetch(phase));
                tools.events().onPrepared(phase.id());
            } catch (IOException e) {
                tools.trouble().ofDisk(e);
            } catch (UnreachableException | FencedException e) {
                tools.trouble().report("cannot fetch what job " + phase.job().id() + " needs: " + e.getMessage());
            } finally {
                sweeper.track(phase.job());
            }
        });
    }

    /** If the job is at fault the phase counts as prepared, and each of its tasks fails and says why. */
    private Attempt.Preparation fetch(PhaseContext phase) throws IOException {
        String fault;
        try {
            ReadyPhase ready = workspace.prepare(phase);
            return new Attempt.Ready(ready);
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
        return new Attempt.Hopeless(fault);
    }

    @Override
    public void launch(PhaseContext phase, AttemptId id, @Nullable GangStart gang) {
        Attempt.Preparation preparation =
                requireNonNull(requireNonNull(phases.get(phase.id())).getNow(null), "the phase is not prepared");
        Attempt attempt = new Attempt(tools, preparation, phase, id, gang);
        attempts.put(id, attempt);
        taskThreads.execute(() -> {
            Optional<Outcome> outcome = attempt.run();
            attempts.remove(id);
            outcome.ifPresentOrElse(
                    ended -> tools.events().onEnded(id, ended),
                    () -> tools.events().onNotStarted(id));
        });
    }

    @Override
    public void stop(AttemptId id, Outcome.Kind kind, String reason) {
        Attempt attempt = attempts.get(id);
        if (attempt != null) {
            attempt.stop(new Verdict(kind, null, reason));
        }
    }

    @Override
    public void answerBarrier(AttemptId id, @Nullable String failure) {
        Attempt attempt = attempts.get(id);
        if (attempt != null) {
            attempt.answerBarrier(failure);
        }
    }

    @Override
    public void forget(PhaseId phase) {
        discard(phases.remove(phase));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void discard(@Nullable CompletableFuture<Attempt.Preparation> phase) {
        if (phase != null) {
            phase.thenAccept(preparation -> {
                if (preparation instanceof Attempt.Ready ready
                        && !ready.phase().files().isEmpty()) {
                    chores.execute(ready.phase().files()::delete);
                }
            });
        }
    }

    @Override
    public int freePort() {
        try (ServerSocket socket = new ServerSocket(0)) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot find a free port", e);
        }
    }

    @Override
    public boolean extendLease(long deadlineNanos) {
        return tools.supervisor().extendLease(deadlineNanos);
    }

    @Override
    public void close() {
        tools.supervisor().close();
        if (!closed.getAndSet(true)) {
            deletions.close();
            chores.shutdownNow();
            // The tasks' last words are still on their way to the logs.
            MoreExecutors.shutdownAndAwaitTermination(taskThreads, WIND_DOWN);
            tools.scratch().close();
        }
    }
}
