package dev.lockstep.host;

import dev.lockstep.agent.Host;
import dev.lockstep.cleanup.JobFolderCleaner;
import dev.lockstep.host.capacity.AttemptQueue;
import dev.lockstep.host.capacity.HostHealth;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.GangStart;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.process.Supervisor;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.workspace.Scratch;
import java.io.IOException;
import java.net.ServerSocket;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Carries out a worker's decisions with real processes. All that may block happens on pooled threads. */
final class ProcessHost implements Host {

    /** What stands for a gang's port if none could be had. */
    static final int NO_PORT = 0;

    private final ScheduledExecutorService timer = ThreadPools.timer("host");
    private final ExecutorService choreThreads = ThreadPools.pool("workspace");
    private final Executor background = ThreadPools.retrying(choreThreads, timer, this::onNoThread);

    private final Map<AttemptId, Attempt> attempts = new ConcurrentHashMap<>();
    private final AtomicBoolean closed = new AtomicBoolean();
    private final Attempt.Tools tools;
    private final PhasePreparer preparer;
    private final JobFolderCleaner folderCleaner;

    ProcessHost(Machine.Parts machine, Supervisor supervisor, Tree tree, Events events) {
        MachineSettings settings = machine.settings();
        Scratch scratch = new Scratch(settings.folder().resolve("scratch"));
        HostHealth trouble = new HostHealth(machine.disk(), supervisor, tree, events, timer);
        AttemptQueue queue = new AttemptQueue(supervisor, machine.disk(), trouble, ThreadPools.pool("task"), timer);
        tools = new Attempt.Tools(
                machine,
                supervisor,
                scratch,
                new OutputCollector(machine, scratch, events, tree),
                new Gpus(settings.gpus()),
                trouble,
                queue,
                new HostFaults(machine.disk(), supervisor, trouble, queue),
                events,
                background);
        folderCleaner = new JobFolderCleaner(tree, machine.folders(), background);
        preparer = new PhasePreparer(tools, tree, folderCleaner);
        try {
            folderCleaner.start();
        } catch (RuntimeException e) {
            supervisor.close();
            timer.shutdownNow();
            throw e;
        }
    }

    @Override
    public void prepare(PhaseContext phase) {
        preparer.prepare(phase);
    }

    @Override
    public void launch(PhaseContext phase, AttemptId id, @Nullable GangStart gang) {
        Attempt attempt = new Attempt(tools, preparer.of(phase.id()), phase, id, gang);
        attempts.put(id, attempt);
        tools.queue()
                .add(new AttemptQueue.Entry(
                        gang != null,
                        () -> {
                            Optional<Outcome> outcome = attempt.run();
                            return () -> report(id, outcome);
                        },
                        reason -> report(id, attempt.notStarted(reason))));
    }

    /** Otherwise a phase that cannot be prepared would keep its offers, with no word of why. */
    private void onNoThread(Throwable failure) {
        tools.hostFaults().explain(failure);
    }

    private void report(AttemptId id, Optional<Outcome> outcome) {
        attempts.remove(id);
        outcome.ifPresentOrElse(
                ended -> tools.events().onEnded(id, ended), () -> tools.events().onNotStarted(id));
    }

    @Override
    public void stop(AttemptId id, Outcome.Kind kind, String reason) {
        Attempt attempt = attempts.get(id);
        if (attempt != null) {
            // Only a shutdown of the agent asks for a loss.
            attempt.stop(new AttemptEnd(kind, null, reason, kind == Outcome.Kind.LOST));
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
            timer.execute(
                    () -> tools.trouble().cannotStart("it cannot get a port for a gang (" + e.getMessage() + ")"));
            return NO_PORT;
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
            folderCleaner.close();
            timer.shutdownNow();
            choreThreads.shutdownNow();
            tools.queue().close();
            tools.scratch().close();
        }
    }
}
