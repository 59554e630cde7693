package dev.lockstep.daemon;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.AbstractExecutionThreadService;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.coordination.ClusterConfig;
import dev.lockstep.coordination.WakeSignal;
import dev.lockstep.host.Machine;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Text;
import dev.lockstep.worker.WorkerSession;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Registers the worker and runs its loop. A ZooKeeper session ends the same way whatever the cause: the tasks that have no grace are killed, then the session is closed, and then the worker registers again.
 *
 * <p>Stopping the service stops the running tasks with their grace period, reports them as lost, and unregisters.
 */
final class WorkerService extends AbstractExecutionThreadService {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerService.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);
    private static final Duration POLL = Duration.ofMillis(20);
    private static final Duration WARNING_INTERVAL = Duration.ofMinutes(1);

    private final AgentSettings settings;
    private final Machine machine;
    private final Registrar registrar;
    private final CurrentRegistration registration;
    private final WakeSignal wakeSignal = new WakeSignal();
    private String lastWarning = "";
    private long warnedAtNanos;

    WorkerService(AgentSettings settings, Machine machine, Registrar registrar, CurrentRegistration registration) {
        this.settings = settings;
        this.machine = machine;
        this.registrar = registrar;
        this.registration = registration;
    }

    /** Guava's default thread is not a daemon, and would keep a JVM alive that never closed its agent. */
    @Override
    protected Executor executor() {
        ThreadFactory threads = new ThreadFactoryBuilder()
                .setNameFormat("agent")
                .setDaemon(true)
                .build();
        return loop -> threads.newThread(loop).start();
    }

    @Override
    protected void run() {
        try {
            while (isRunning()) {
                runOneSession(this::isRunning);
            }
            registration.session().ifPresent(this::stopWhileAway);
        } finally {
            registrar.end();
        }
    }

    @Override
    protected void triggerShutdown() {
        registration.session().ifPresent(WorkerSession::beginShutdown);
        wakeSignal.signal();
    }

    /** It makes one try to return, so that its tasks are reported and need not be waited for. */
    private void stopWhileAway(WorkerSession away) {
        AtomicBoolean triedOnce = new AtomicBoolean();
        away.beginShutdown();
        while (away.hasAttemptsOnHost()) {
            wakeSignal.await(POLL);
        }
        runOneSession(() -> !triedOnce.getAndSet(true));
    }

    private void runOneSession(BooleanSupplier keepsTrying) {
        try (Session session = Session.pinned(settings.address())) {
            session.listen(event -> wakeSignal.signal());
            register(session, keepsTrying).ifPresent(started -> work(started, session));
        } catch (UnreachableException e) {
            warn(e.getMessage() + "; still trying");
            wakeSignal.await(RETRY_PAUSE);
        } catch (FencedException e) {
            LOG.warn(
                    registration.session().isPresent()
                            ? "the session has ended, and only the tasks that have a grace run on: {}"
                            : "the registration has ended, and its tasks are dead: {}",
                    e.getMessage());
        } catch (UncheckedIOException | AccessDeniedException e) {
            // Retry with a key that has worked before, since a server that dies during a login looks like a refusal.
            if (settings.machine().local()
                    || (e instanceof AccessDeniedException
                            && !registration.first().isDone())) {
                throw e;
            }
            warn(e.getMessage() + "; still trying");
            wakeSignal.await(RETRY_PAUSE.multipliedBy(10));
        }
    }

    /**
     * Registers, waiting while another worker has the same name. Returns nothing if the service is stopped meanwhile.
     */
    private Optional<WorkerSession> register(Session session, BooleanSupplier keepsTrying) {
        registrar.onConnected(session);
        String path = Workers.path(settings.name());
        try (ChangedPaths name =
                new ChangedPaths(session.tree(), List.of(path), (changed, change) -> true, wakeSignal::signal)) {
            while (keepsTrying.getAsBoolean()) {
                name.take();
                try {
                    return Optional.of(registrar.register(session, wakeSignal::signal));
                } catch (ConflictException e) {
                    if (e.path().equals(path)) {
                        warn("a worker named " + Text.printable(settings.name())
                                + " is registered already; waiting for it to go. If it is this agent's earlier"
                                + " self, that takes one session timeout; if it is another, choose a different"
                                + " --name");
                    }
                    wakeSignal.await(e.path().equals(path) && isRunning() ? WARNING_INTERVAL : RETRY_PAUSE);
                }
            }
        }
        return Optional.empty();
    }

    private void work(WorkerSession started, Session session) {
        boolean mayReturn = false;
        try (Tree.Watch config = new ClusterConfig(session.tree()).watch(machine::setConfig)) {
            lastWarning = "";
            while (isRunning() || !mayUnregister(started, session)) {
                wakeSignal.await(step(started, session));
            }
            started.recordStop();
        } catch (FencedException | UnreachableException | AccessDeniedException e) {
            mayReturn = started.onSessionEnded();
            while (mayReturn && started.isKilling()) {
                wakeSignal.await(POLL);
            }
            throw e;
        } finally {
            if (!mayReturn) {
                registrar.end();
            }
        }
    }

    private Duration step(WorkerSession current, Session session) {
        try {
            Duration pause = current.step();
            if (!session.isConnected()) {
                warnOfOutage(current);
            } else if (!lastWarning.isEmpty()) {
                LOG.info("ZooKeeper is back, and no task was disturbed");
                lastWarning = "";
            }
            return !isRunning() && current.status().allReported() ? Duration.ZERO : pause;
        } catch (UnreachableException e) {
            warnOfOutage(current);
            return session.isConnected() ? Duration.ZERO : Comparators.min(RETRY_PAUSE, current.leaseRemaining());
        }
    }

    private void warnOfOutage(WorkerSession current) {
        if (lastWarning.isEmpty() && !current.leaseRemaining().isZero()) {
            warn("lost the connection to ZooKeeper at " + settings.address()
                    + "; still trying. Running tasks go on for up to " + Text.duration(current.leaseRemaining())
                    + ", or for their grace");
        }
    }

    /** A stopping worker stays until its tasks are reported, or until they have ended if ZooKeeper is unreachable. */
    private static boolean mayUnregister(WorkerSession current, Session session) {
        current.beginShutdown();
        return current.status().allReported() || (!current.hasAttemptsOnHost() && !session.isConnected());
    }

    /** Logs a warning, but repeats the same one only once per interval. */
    private void warn(String warning) {
        if (!warning.equals(lastWarning) || System.nanoTime() - warnedAtNanos >= WARNING_INTERVAL.toNanos()) {
            LOG.warn("{}", warning);
            lastWarning = warning;
            warnedAtNanos = System.nanoTime();
        }
    }
}
