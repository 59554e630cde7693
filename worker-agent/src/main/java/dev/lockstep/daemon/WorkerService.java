package dev.lockstep.daemon;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.AbstractExecutionThreadService;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.lockstep.agent.AgentCounters;
import dev.lockstep.agent.Clocks;
import dev.lockstep.agent.WorkerSession;
import dev.lockstep.cleanup.ClusterCheck;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.coordination.ClusterConfig;
import dev.lockstep.coordination.Lease;
import dev.lockstep.coordination.WakeSignal;
import dev.lockstep.host.Machine;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Text;
import dev.lockstep.workspace.JobFolders;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Registers the worker and runs its loop. Each registration has its own ZooKeeper session, and ends the same way
 * whatever the cause: its tasks are killed, then its session is closed, and then the worker registers again.
 *
 * <p>When the service is stopped it stops the running tasks with their grace, reports them as lost, and unregisters.
 */
final class WorkerService extends AbstractExecutionThreadService {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerService.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);
    private static final Duration REMINDER_INTERVAL = Duration.ofMinutes(1);

    private final AgentSettings settings;
    private final Machine machine;
    private final Endpoint endpoint;
    private final AgentCounters counters;
    private final CurrentRegistration registration;
    private final WakeSignal wakeSignal = new WakeSignal();
    private String lastComplaint = "";
    private long complainedAtNanos;

    /** The timeout that a server last granted; at first, the one that was asked for. */
    private Duration sessionTimeout;

    WorkerService(
            AgentSettings settings,
            Machine machine,
            Endpoint endpoint,
            AgentCounters counters,
            CurrentRegistration registration) {
        this.settings = settings;
        this.machine = machine;
        this.endpoint = endpoint;
        this.counters = counters;
        this.registration = registration;
        this.sessionTimeout = settings.address().sessionTimeout();
    }

    @Override
    protected Executor executor() {
        return loop -> new ThreadFactoryBuilder()
                .setNameFormat("agent")
                .setDaemon(true)
                .build()
                .newThread(loop)
                .start();
    }

    @Override
    protected void run() {
        while (isRunning()) {
            serveOneRegistration();
        }
    }

    @Override
    protected void triggerShutdown() {
        registration.session().ifPresent(WorkerSession::retire);
        wakeSignal.signal();
    }

    private void serveOneRegistration() {
        try (Session session = Session.pinned(settings.address())) {
            session.listen(event -> wakeSignal.signal());
            register(session).ifPresent(started -> work(started, session));
        } catch (UnreachableException e) {
            complain(e.getMessage() + "; still trying");
            wakeSignal.await(RETRY_PAUSE);
        } catch (FencedException e) {
            LOG.warn("the registration has ended, and its tasks are dead: {}", e.getMessage());
        } catch (UncheckedIOException | AccessDeniedException e) {
            // A key that has worked is not given up on: a server that dies during a login looks like a refusal.
            if (settings.machine().local()
                    || (e instanceof AccessDeniedException
                            && !registration.first().isDone())) {
                throw e;
            }
            complain(e.getMessage() + "; still trying");
            wakeSignal.await(RETRY_PAUSE.multipliedBy(10));
        }
    }

    /** Waits for as long as a namesake is registered. It is empty if the agent is closed meanwhile. */
    private Optional<WorkerSession> register(Session session) {
        Tree tree = session.tree();
        MachineSettings host = settings.machine();
        ClusterCheck.run(tree, new JobFolders(host.folder(), host.logLimit()), host.local());
        noteTimeout(session.negotiatedTimeout());
        WorkerInfo info = endpoint.describe(session.localAddress());
        WorkerSession.Setting setting = new WorkerSession.Setting(
                tree,
                new Lease(session.negotiatedTimeout()),
                Clocks.SYSTEM,
                events -> machine.open(tree, events),
                counters,
                wakeSignal::signal);
        try (ChangedPaths name = new ChangedPaths(
                tree, List.of(Workers.path(info.name())), (path, change) -> true, wakeSignal::signal)) {
            while (isRunning()) {
                name.take();
                try {
                    return Optional.of(WorkerSession.register(info, setting));
                } catch (ConflictException e) {
                    complain("a worker named " + Text.printable(info.name())
                            + " is registered already; waiting for it to go. If it is this agent's earlier"
                            + " self, that takes one session timeout; if it is another, choose a different"
                            + " --name");
                    wakeSignal.await(REMINDER_INTERVAL);
                }
            }
        }
        return Optional.empty();
    }

    private void noteTimeout(Duration granted) {
        if (granted.toMillis() != sessionTimeout.toMillis()) {
            LOG.info(
                    "ZooKeeper grants a session timeout of {} instead of {}; the tasks' lease follows from it",
                    Text.duration(granted),
                    Text.duration(sessionTimeout));
            sessionTimeout = granted;
        }
    }

    private void work(WorkerSession started, Session session) {
        try (started;
                Tree.Watch config = new ClusterConfig(session.tree()).watch(machine::setConfig)) {
            if (registration.first().isDone()) {
                LOG.info("registered again");
            }
            registration.onRegistered(started);
            lastComplaint = "";
            while (isRunning() || !mayLeave(started, session)) {
                wakeSignal.await(step(started, session));
            }
        } finally {
            registration.onEnded();
        }
    }

    private Duration step(WorkerSession current, Session session) {
        try {
            Duration pause = current.step();
            if (!session.isConnected()) {
                complainOfOutage(current);
            } else if (!lastComplaint.isEmpty()) {
                LOG.info("ZooKeeper is back, and no task was disturbed");
                lastComplaint = "";
            }
            return !isRunning() && current.status().settled() ? Duration.ZERO : pause;
        } catch (UnreachableException e) {
            complainOfOutage(current);
            return session.isConnected() ? Duration.ZERO : Comparators.min(RETRY_PAUSE, current.leaseRemaining());
        }
    }

    private void complainOfOutage(WorkerSession current) {
        if (lastComplaint.isEmpty() && !current.leaseRemaining().isZero()) {
            complain("lost the connection to ZooKeeper at " + settings.address()
                    + "; still trying. Running tasks go on for up to " + Text.duration(current.leaseRemaining()));
        }
    }

    /** An agent that is closing stays until its tasks are reported, unless there is nobody to report them to. */
    private static boolean mayLeave(WorkerSession current, Session session) {
        current.retire();
        WorkerSession.Status status = current.status();
        return status.settled() || (status.running() == 0 && !session.isConnected());
    }

    /** Says what is wrong when it changes, and otherwise now and then. */
    private void complain(String complaint) {
        if (!complaint.equals(lastComplaint) || System.nanoTime() - complainedAtNanos >= REMINDER_INTERVAL.toNanos()) {
            LOG.warn("{}", complaint);
            lastComplaint = complaint;
            complainedAtNanos = System.nanoTime();
        }
    }
}
