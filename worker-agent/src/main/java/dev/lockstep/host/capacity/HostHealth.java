package dev.lockstep.host.capacity;

import dev.lockstep.agent.Host;
import dev.lockstep.process.Supervisor;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import dev.lockstep.workspace.Disk;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the worker that the host cannot work, and then probes until it can. */
public final class HostHealth {
    private static final Logger LOG = LoggerFactory.getLogger(HostHealth.class);
    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);
    private static final long FIRST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(16);

    /** Trouble that comes back within this time is the same trouble. */
    private static final long EPISODE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private final Disk disk;
    private final Supervisor supervisor;
    private final Tree tree;
    private final Host.Events events;
    private final ScheduledExecutorService timer;
    private BooleanSupplier isOver = () -> true;
    private boolean probing;
    private String latest = "";
    private long reportedAt = System.nanoTime() - EPISODE_NANOS;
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

    /** Reports that a write failed, and returns the cause as it was reported. That need not lie with the disk. */
    public String ofDisk(IOException failure) {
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

    public void report(String trouble) {
        report(trouble, () -> true);
    }

    /** Only another try shows whether such trouble is over, so the pause before each is twice the one before. */
    public synchronized void cannotStart(String trouble) {
        long now = System.nanoTime();
        if (!probing) {
            boolean again = now - reportedAt < EPISODE_NANOS && trouble.equals(latest);
            pauseNanos = again ? Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS) : FIRST_PAUSE_NANOS;
        }
        long until = now + pauseNanos;
        report(trouble, () -> System.nanoTime() - until >= 0);
    }

    /**
     * Reports a problem, and probes once a second until {@code isOver} is true and both the disk and ZooKeeper work.
     */
    public synchronized void report(String trouble, BooleanSupplier isOver) {
        long now = System.nanoTime();
        if (!trouble.equals(latest) || now - reportedAt >= EPISODE_NANOS) {
            LOG.warn("this worker takes no more tasks for now: {}", Text.printable(trouble));
        }
        latest = trouble;
        reportedAt = now;
        this.isOver = isOver;
        events.onTrouble(trouble);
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
        if (!condition.getAsBoolean() || disk.probe() != null || !storeAnswers()) {
            probeLater();
            return;
        }
        synchronized (this) {
            probing = false;
            events.onTrouble(null);
        }
    }

    private boolean storeAnswers() {
        try {
            tree.read(Layout.IDS);
            return true;
        } catch (UnreachableException | FencedException | AccessDeniedException e) {
            return false;
        }
    }
}
