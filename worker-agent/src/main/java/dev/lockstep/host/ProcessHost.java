package dev.lockstep.host;

import com.google.common.util.concurrent.MoreExecutors;
import dev.lockstep.agent.Host;
import dev.lockstep.job.AttemptId;
import dev.lockstep.job.GangStart;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.PhaseId;
import dev.lockstep.process.Supervisor;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Tree;
import dev.lockstep.workspace.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Carries out a worker's decisions with real processes. All that may block happens on pooled threads. */
final class ProcessHost implements Host {

    private static final Duration WIND_DOWN = Duration.ofSeconds(5);

    private final ExecutorService taskThreads = Threads.pool("task");
    private final ExecutorService chores = Threads.pool("workspace");

    private final Map<AttemptId, Attempt> attempts = new ConcurrentHashMap<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Attempt.Tools tools;
    private final PhasePreparer preparer;
    private final Tree.Watch deletions;

    ProcessHost(Machine.Parts machine, Supervisor supervisor, Tree tree, Events events) {
        MachineSettings settings = machine.settings();
        Scratch scratch = new Scratch(settings.folder().resolve("scratch"));
        Trouble trouble = new Trouble(machine.disk(), tree, events, chores);
        tools = new Attempt.Tools(
                machine,
                supervisor,
                scratch,
                new OutputCollector(machine, scratch, events),
                new Gpus(settings.gpus()),
                trouble,
                events,
                chores);
        Sweeper sweeper = new Sweeper(tree, machine.folders(), chores);
        preparer = new PhasePreparer(tools, tree, sweeper);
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
        preparer.prepare(phase);
    }

    @Override
    public void launch(PhaseContext phase, AttemptId id, @Nullable GangStart gang) {
        Attempt attempt = new Attempt(tools, preparer.of(phase.id()), phase, id, gang);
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
        preparer.forget(phase);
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
