package dev.lockstep.process;

import dev.lockstep.process.launch.Exit;
import dev.lockstep.process.launch.RootProcess;
import dev.lockstep.process.tree.ProcessTree;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Supervises one process tree until all of it has ended. The work is done on the thread that calls {@link #await}. */
final class RunningChild implements Child {
    /** The polling interval, which bounds how late a stop request or an expired lease is noticed. */
    private static final int RUNNING_POLL_MILLIS = 50;

    private static final int ENDING_POLL_MILLIS = 5;

    /** For this long after the root process exits, the shorter interval is used, since most descendants end by then. */
    private static final long FAST_POLLING_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /**
     * The pause between KILLs. Each needs a search of the process table, and a process stuck in the kernel dies slowly.
     */
    private static final long KILL_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Supervisor supervisor;
    private final WatchdogLease.Launch lease;
    private final RootProcess root;
    private final ProcessTree tree;
    private final Duration linger;
    private final Duration leftoverGrace;
    /** When KILL is due, by {@link System#nanoTime}. Null until a stop is requested. */
    private final AtomicReference<@Nullable Long> killAt = new AtomicReference<>();

    private @Nullable Exit exit;
    private long exitedAt;
    private long nextKillAt = System.nanoTime();
    private boolean termSent;
    private boolean lingered;
    private List<String> stoppedLeftovers = List.of();
    private boolean finished;

    RunningChild(
            Supervisor supervisor,
            WatchdogLease.Launch lease,
            RootProcess root,
            ProcessTree tree,
            Duration linger,
            Duration leftoverGrace) {
        this.supervisor = supervisor;
        this.lease = lease;
        this.root = root;
        this.tree = tree;
        this.linger = linger;
        this.leftoverGrace = leftoverGrace;
    }

    @Override
    public long pid() {
        return root.pid();
    }

    @Override
    public void stop(Duration grace) {
        long wanted = System.nanoTime() + nanos(grace);
        killAt.updateAndGet(set -> set != null && set - wanted < 0 ? set : Long.valueOf(wanted));
    }

    @Override
    public void setGrace(Duration beyondLease) {
        lease.setGrace(nanos(beyondLease));
    }

    @Override
    public boolean endLinger() {
        if (exit != null && !finished && killAt.get() == null) {
            stoppedLeftovers = tree.describe();
            stop(leftoverGrace);
        }
        return exit != null;
    }

    @Override
    public List<String> stoppedLeftovers() {
        return stoppedLeftovers;
    }

    @Override
    public Optional<Exit> await(Duration timeout, OutputStream log) throws IOException {
        long deadline = System.nanoTime() + nanos(timeout);
        while (!finished) {
            signalIfDue();
            long millisLeft = Math.max(0, (deadline - System.nanoTime() + 999_999) / 1_000_000);
            root.pump((int) Math.min(millisLeft, pollMillis()), log);
            recordExit();
            if (exit != null && tree.isGone()) {
                // If the lease expired during the linger time, descendants were killed before they had finished.
                exit = lingered && lease.isLost() ? exit.asLost() : exit;
                finish(log);
            } else {
                lingered = exit != null;
                if (deadline - System.nanoTime() <= 0) {
                    return Optional.empty();
                }
            }
        }
        return Optional.ofNullable(exit);
    }

    private int pollMillis() {
        boolean ending = exit != null && (termSent || System.nanoTime() - exitedAt < FAST_POLLING_NANOS);
        return ending ? ENDING_POLL_MILLIS : RUNNING_POLL_MILLIS;
    }

    private void recordExit() {
        Exit seen = root.exit();
        if (exit == null && seen != null) {
            exit = lease.isLost() ? seen.asLost() : seen;
            exitedAt = System.nanoTime();
            tree.onRootReaped();
        }
    }

    private void signalIfDue() {
        long now = System.nanoTime();
        if (exit != null && now - exitedAt >= nanos(linger)) {
            endLinger();
        }
        Long due = killAt.get();
        if (due != null && !termSent) {
            termSent = true;
            tree.terminate();
        } else if (now - nextKillAt >= 0 && ((due != null && now - due >= 0) || lease.isKnownLost())) {
            nextKillAt = now + KILL_PAUSE_NANOS;
            tree.kill();
        }
    }

    private void finish(OutputStream log) throws IOException {
        finished = true;
        try {
            root.drain(log);
        } finally {
            root.close();
            supervisor.forget(tree);
            lease.release();
        }
    }

    /** Converts to nanoseconds, capped so that adding the result to a clock reading cannot overflow. */
    private static long nanos(Duration duration) {
        return Math.min(TimeUnit.NANOSECONDS.convert(duration), Long.MAX_VALUE / 4);
    }
}
