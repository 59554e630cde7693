package dev.lockstep.daemon;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Comparators;
import dev.lockstep.agent.AgentCounters;
import dev.lockstep.agent.Clocks;
import dev.lockstep.agent.WorkerSession;
import dev.lockstep.cleanup.ClusterCheck;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.coordination.ClusterConfig;
import dev.lockstep.coordination.Lease;
import dev.lockstep.coordination.WakeSignal;
import dev.lockstep.coordinator.Candidate;
import dev.lockstep.coordinator.Coordinator;
import dev.lockstep.daemon.http.AgentMetrics;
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
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A worker that also stands for coordinator. Each registration has a ZooKeeper session of its own, and ends the same
 * way whatever the cause: its tasks are killed, then its session is closed, and then the agent registers anew.
 */
public final class Agent implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(500);
    private static final Duration REMINDER_INTERVAL = Duration.ofMinutes(1);

    private final AgentSettings settings;
    private final Machine machine;
    private final Endpoint endpoint;
    private final AgentCounters activity = new AgentCounters();
    private final WakeSignal wakeSignal = new WakeSignal();
    private final CompletableFuture<Void> registered = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private volatile boolean closing;
    private volatile @Nullable Candidate candidate;
    private volatile @Nullable WorkerSession shift;
    private String lastComplaint = "";
    private long complainedAtNanos;

    /** The one asked for, until a server grants another. */
    private Duration sessionTimeout;

    private Agent(AgentSettings settings) {
        this.settings = settings;
        this.sessionTimeout = settings.address().sessionTimeout();
        this.machine = new Machine(settings.machine());
        this.endpoint = new Endpoint(settings, this::metrics);
    }

    public static Agent start(AgentSettings settings) throws IOException {
        Files.createDirectories(settings.machine().folder());
        Agent agent = new Agent(settings);
        if (settings.machine().local()) {
            // It can have no namesake, so it need not wait to be sure of that.
            agent.stand();
        }
        Thread thread = new Thread(agent::run, "agent");
        thread.setDaemon(true);
        thread.start();
        return agent;
    }

    /** Waits for the first registration, and throws what keeps the agent from ever having one. */
    public void awaitRegistered() throws InterruptedException {
        waitFor(registered);
    }

    /** Waits until the agent has been closed, or throws what has ended it. */
    public void awaitEnd() throws InterruptedException {
        waitFor(ended);
    }

    private static void waitFor(CompletableFuture<Void> event) throws InterruptedException {
        try {
            event.get();
        } catch (ExecutionException e) {
            Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
            throw new IllegalStateException(e);
        }
    }

    private void run() {
        try (machine;
                endpoint) {
            while (!closing) {
                serveOneRegistration();
            }
        } catch (RuntimeException | Error e) {
            registered.completeExceptionally(e);
            ended.completeExceptionally(e);
        } finally {
            standDown();
            registered.complete(null);
            ended.complete(null);
        }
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
            if (settings.machine().local() || (e instanceof AccessDeniedException && !registered.isDone())) {
                throw e;
            }
            complain(e.getMessage() + "; still trying");
            wakeSignal.await(RETRY_PAUSE.multipliedBy(10));
        }
    }

    /** Waits for as long as a namesake is registered. It is empty if the agent is closed meanwhile. */
    private Optional<WorkerSession> register(Session session) {
        Tree tree = session.tree();
        MachineSettings local = settings.machine();
        ClusterCheck.run(tree, new JobFolders(local.folder(), local.logLimit()), local.local());
        noteTimeout(session.negotiatedTimeout());
        WorkerInfo info = endpoint.describe(session.localAddress());
        WorkerSession.Setting setting = new WorkerSession.Setting(
                tree,
                new Lease(session.negotiatedTimeout()),
                Clocks.SYSTEM,
                events -> machine.open(tree, events),
                activity,
                wakeSignal::signal);
        try (ChangedPaths name = new ChangedPaths(
                tree, List.of(Workers.path(info.name())), (path, change) -> true, wakeSignal::signal)) {
            while (!closing) {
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
            shift = started;
            stand();
            if (!registered.complete(null)) {
                LOG.info("registered again");
            }
            lastComplaint = "";
            while (!closing || !mayLeave(started, session)) {
                wakeSignal.await(step(started, session));
            }
        } finally {
            shift = null;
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
            return closing && current.status().settled() ? Duration.ZERO : pause;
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

    private synchronized void stand() {
        if (settings.standsForCoordinator() && candidate == null && !closing) {
            candidate = Candidate.start(settings.address(), settings.name(), settings.retention());
        }
    }

    private synchronized void standDown() {
        Optional.ofNullable(candidate).ifPresent(Candidate::close);
    }

    private AgentMetrics metrics() {
        Optional<WorkerSession> current = Optional.ofNullable(shift);
        WorkerSession.Status status =
                current.map(WorkerSession::status).orElse(new WorkerSession.Status(0, 0, true, null));
        Optional<Coordinator.Load> load = Optional.ofNullable(candidate).flatMap(Candidate::load);
        return new AgentMetrics(
                current.isPresent(),
                status.trouble(),
                settings.slots(),
                status.slotsInUse(),
                activity.ended(),
                load.orElse(Coordinator.Load.NONE).queuedTasks(),
                activity.barrierWaits(),
                activity.barrierWaited(),
                load.isPresent(),
                current.map(WorkerSession::leaseRemaining).orElse(Duration.ZERO),
                load.orElse(Coordinator.Load.NONE).storedBytes(),
                Optional.ofNullable(candidate).map(Candidate::stalledFor).orElse(Duration.ZERO));
    }

    /** Hands over leadership at once, stops the running tasks with their grace, reports them lost, and leaves. */
    @Override
    public void close() {
        closing = true;
        Optional.ofNullable(shift).ifPresent(WorkerSession::retire);
        wakeSignal.signal();
        standDown();
        ended.exceptionally(failure -> null).join();
    }
}
