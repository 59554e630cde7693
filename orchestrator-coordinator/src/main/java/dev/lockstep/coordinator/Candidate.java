package dev.lockstep.coordinator;

import com.google.common.collect.Comparators;
import com.google.common.util.concurrent.AbstractExecutionThreadService;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.Election;
import dev.lockstep.coordination.WakeSignal;
import dev.lockstep.events.CoordinatorEvent;
import dev.lockstep.events.EventFiles;
import dev.lockstep.events.EventWriter;
import dev.lockstep.events.Term;
import dev.lockstep.events.Terms;
import dev.lockstep.scheduler.state.DecisionTime;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.Fence;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An agent's candidate for coordinator. It waits to be elected, runs the {@link Coordinator} while it is the leader,
 * and then joins the election again.
 */
public final class Candidate extends AbstractExecutionThreadService {
    private static final Logger LOG = LoggerFactory.getLogger(Candidate.class);
    private static final Logger PROGRESS = LoggerFactory.getLogger("dev.lockstep.progress");

    /** A former coordinator cannot write, so a short session is safe, and it makes failover quick. */
    private static final Duration SESSION_TIMEOUT = Duration.ofSeconds(6);
    /** The longest wait between readings of the wall clock, which may be adjusted at any time. */
    private static final Duration MAX_SLEEP = Duration.ofSeconds(1);

    private static final int FAILURES_PER_WARNING = 30;

    private final ClusterAddress address;
    private final String name;
    private final Retention retention;
    private final EventFiles events;
    private final WakeSignal wakeSignal = new WakeSignal();
    private final CompletableFuture<?> eligible;
    private volatile @Nullable Coordinator leading;
    private final SteadyClock clock = new SteadyClock();
    private final StallTimer stall = new StallTimer();
    /** The number of consecutive failures to connect. */
    private int failures;

    /** Makes a candidate that joins the election once {@code eligible} has completed. */
    public Candidate(
            ClusterAddress address,
            String name,
            Retention retention,
            EventFiles events,
            CompletableFuture<?> eligible) {
        this.events = events;
        this.eligible = eligible;
        this.address = address.withSessionTimeout(Comparators.min(address.sessionTimeout(), SESSION_TIMEOUT));
        this.name = name;
        this.retention = retention;
    }

    /** The cluster's load, if this candidate leads. */
    public Optional<Coordinator.Load> load() {
        return Optional.ofNullable(leading).map(Coordinator::load);
    }

    /** How long this candidate has been trying, as coordinator, to commit a decision. It is zero while all is well. */
    public Duration stalledFor() {
        return stall.elapsed(System.nanoTime());
    }

    private DecisionTime now() {
        return clock.read(System.currentTimeMillis(), Math.floorDiv(System.nanoTime(), 1_000_000));
    }

    /** Guava's default thread is not a daemon. This one is, since it may be left behind in an outage. */
    @Override
    protected Executor executor() {
        ThreadFactory threads = new ThreadFactoryBuilder()
                .setNameFormat("coordinator")
                .setDaemon(true)
                .build();
        return loop -> threads.newThread(loop).start();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    protected void run() {
        eligible.thenRun(wakeSignal::signal);
        while (isRunning() && !eligible.isDone()) {
            wakeSignal.await(MAX_SLEEP);
        }
        while (isRunning()) {
            now();
            try (Session session = Session.pinned(address)) {
                failures = 0;
                runElection(session);
            } catch (UnreachableException | FencedException | AccessDeniedException | RefusedException e) {
                logFailure(e);
                pause(Duration.ofMillis(250));
            } catch (RuntimeException e) {
                LOG.error("the coordinator failed, and stands down", e);
                pause(MAX_SLEEP);
            }
        }
    }

    /** Warns of a lasting failure. The worker may not, because its own session can work while this one is refused. */
    private void logFailure(RuntimeException failure) {
        if (++failures % FAILURES_PER_WARNING == 2) {
            LOG.warn("cannot stand for coordinator: {}", failure.getMessage());
        } else {
            LOG.debug("standing for coordinator again", failure);
        }
    }

    /**
     * Joins the election, and leads if elected. If the connection is lost before that, it returns so that the session
     * is closed. Otherwise Curator's latch might leave an orphaned znode first in the queue, and nobody would lead.
     */
    private void runElection(Session session) {
        AtomicReference<Fence> won = new AtomicReference<>();
        AtomicBoolean connectionChanged = new AtomicBoolean();
        session.listen(event -> {
            connectionChanged.set(true);
            wakeSignal.signal();
        });
        try (Election election = new Election(session.curator(), name, fence -> {
            won.compareAndSet(null, fence);
            wakeSignal.signal();
        })) {
            while (isRunning()
                    && won.get() == null
                    && !(session.awaitConnected(MAX_SLEEP) && connectionChanged.get())) {
                now();
                wakeSignal.await(MAX_SLEEP);
            }
            Fence fence = won.get();
            if (fence != null) {
                lead(session, fence);
            }
        }
    }

    private void lead(Session session, Fence fence) {
        Term term = Term.starting(name, System.currentTimeMillis());
        try (EventWriter writer = EventWriter.start(events, term)) {
            Consumer<CoordinatorEvent> log = event -> {
                writer.add(event);
                (event.at() == 0
                                ? PROGRESS.atInfo()
                                : PROGRESS.atInfo().addKeyValue("time", Instant.ofEpochMilli(event.at())))
                        .log(event.text());
            };
            log.accept(CoordinatorEvent.ofCluster("coordinator is now " + name));
            try {
                lead(session, fence, term, log);
            } finally {
                log.accept(CoordinatorEvent.ofCluster("coordinator " + name + " stands down"));
            }
        }
    }

    private void lead(Session session, Fence fence, Term term, Consumer<CoordinatorEvent> log) {
        boolean listed = false;
        if (session.negotiatedTimeout().compareTo(address.sessionTimeout()) > 0) {
            LOG.info(
                    "ZooKeeper grants no session shorter than {}, so replacing a lost coordinator takes that long",
                    Text.duration(session.negotiatedTimeout()));
        }
        try (Coordinator coordinator = new Coordinator(session.tree(), fence, retention, log, wakeSignal::signal)) {
            leading = coordinator;
            while (isRunning()) {
                try {
                    if (!listed) {
                        new Terms(session.tree()).add(term, fence.guard());
                        listed = true;
                    }
                    DecisionTime time = now();
                    long completed = coordinator.completedSteps();
                    stall.onAttempt(System.nanoTime());
                    long wakeAt = coordinator.step(time);
                    if (coordinator.completedSteps() > completed) {
                        stall.onProgress();
                    }
                    sleep(session, time.millis(), wakeAt);
                } catch (UnreachableException e) {
                    if (!session.awaitConnected(Duration.ZERO)) {
                        wakeSignal.await(MAX_SLEEP);
                    }
                }
            }
        } catch (FencedException e) {
            stall.onProgress();
            throw e;
        } finally {
            leading = null;
            stall.onStoodDown(System.nanoTime());
        }
    }

    /** Sleeps until the given time, or until there is a wake signal or the clock is set back. */
    private void sleep(Session session, long from, long until) {
        for (long now = now().millis(); isRunning() && from <= now && now < until; now = now().millis()) {
            if (wakeSignal.await(Duration.ofMillis(Math.min(until - now, MAX_SLEEP.toMillis())))) {
                return;
            }
            session.awaitConnected(Duration.ZERO);
        }
    }

    private void pause(Duration duration) {
        if (isRunning()) {
            wakeSignal.await(duration);
        }
    }

    /** Wakes the loop, which then gives up leadership at once if ZooKeeper is reachable. */
    @Override
    protected void triggerShutdown() {
        wakeSignal.signal();
    }
}
