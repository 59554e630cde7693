package dev.lockstep.host.capacity;

import dev.lockstep.process.Supervisor;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import dev.lockstep.worker.Host;
import dev.lockstep.workspace.Disk;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the worker when the host cannot run tasks, and then probes until it can again. */
public final class HostHealth {
    private static final Logger LOG = LoggerFactory.getLogger(HostHealth.class);
    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);
    private static final long FIRST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(16);

    /**
     * A problem that recurs within this time counts as the same one: it is not logged again, and its backoff continues.
     */
    private static final long RECURRENCE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Disk disk;
    private final Supervisor supervisor;
    private final Tree tree;
    private final Host.Events events;
    private final ScheduledExecutorService timer;
    private BooleanSupplier isOver = () -> true;
    private boolean probing;
    private String lastProblem = "";
    private long reportedAt = System.nanoTime() - RECURRENCE_NANOS;
    private long pauseNanos = FIRST_PAUSE_NANOS;

    public HostHealth(Disk disk, Supervisor supervisor, Tree tree, Host.Events events, ScheduledExecutorService timer) {
        this.disk = disk;
        this.supervisor = supervisor;
        this.tree = tree;
        this.events = events;
        this.timer = timer;
    }

    static String describeDisk(IOException failure) {
        return "its disk is full or cannot be written (" + FileErrors.reason(failure) + ")";
    }

    /**
     * Reports a failed write, and returns the reason that was reported. The cause may be a limit rather than the disk.
     */
    public String reportWriteFailure(IOException failure) {
        KernelLimits headroom = supervisor.headroom();
        String cause;
        if (headroom.isOutOfFiles()) {
            cause = "it ran out of open files (ulimit -n)";
        } else if (disk.hasFreeBytes() && disk.probe() != null) {
            cause = "its disk has free space, but is out of inodes, over a quota or cannot be written ("
                    + FileErrors.reason(failure) + ")";
        } else {
            cause = describeDisk(failure);
        }
        report(cause);
        return cause;
    }

    /** Reports that ZooKeeper did not answer a read for a job, and returns the problem as it was reported. */
    public String reportFetchFailure(String job, RuntimeException failure) {
        String problem = "cannot fetch what job " + job + " needs: " + failure.getMessage();
        report(problem);
        return problem;
    }

    public void report(String problem) {
        report(problem, () -> true);
    }

    /** Reports that tasks cannot start. Only another try shows whether that is over, so it backs off exponentially. */
    public synchronized void reportCannotStart(String problem) {
        long now = System.nanoTime();
        if (!probing) {
            boolean again = now - reportedAt < RECURRENCE_NANOS && problem.equals(lastProblem);
            pauseNanos = again ? Math.min(2 * pauseNanos, MAX_PAUSE_NANOS) : FIRST_PAUSE_NANOS;
        }
        long until = now + pauseNanos;
        report(problem, () -> System.nanoTime() - until >= 0);
    }

    /**
     * Reports a problem, and probes once a second until {@code isOver} is true and both the disk and ZooKeeper work.
     */
    public synchronized void report(String problem, BooleanSupplier isOver) {
        long now = System.nanoTime();
        if (!problem.equals(lastProblem) || now - reportedAt >= RECURRENCE_NANOS) {
            LOG.warn("this worker takes no more tasks for now: {}", Text.printable(problem));
        }
        lastProblem = problem;
        reportedAt = now;
        this.isOver = isOver;
        events.onHealthChanged(problem);
        if (!probing) {
            probing = true;
            probeLater();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void probeLater() {
        timer.schedule(this::probe, PROBE_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }

    private void probe() {
        BooleanSupplier condition;
        synchronized (this) {
            condition = isOver;
        }
        if (!condition.getAsBoolean() || disk.probe() != null || !isStoreReachable()) {
            probeLater();
            return;
        }
        synchronized (this) {
            probing = false;
            events.onHealthChanged(null);
        }
    }

    private boolean isStoreReachable() {
        try {
            tree.read(Layout.IDS);
            return true;
        } catch (UnreachableException | FencedException | AccessDeniedException e) {
            return false;
        }
    }
}
