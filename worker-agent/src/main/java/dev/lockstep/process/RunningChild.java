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

/** Sees a family of processes to its end, all on the thread that awaits it. */
final class RunningChild implements Child {
    /** How soon a stop or a lapse is noticed. */
    private static final int RUNNING_TICK_MILLIS = 50;

    private static final int ENDING_TICK_MILLIS = 5;

    /** Most leftovers end this soon. Those that do not are looked at less often. */
    private static final long SETTLE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Each KILL needs a search, and a process that is stuck in the kernel may take long to die. */
    private static final long KILL_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Supervisor supervisor;
    private final RootProcess leader;
    private final ProcessTree family;
    private final Duration linger;
    private final Duration leftoverGrace;
    private final AtomicReference<@Nullable Long> killAt = new AtomicReference<>();
    private @Nullable Exit exit;
    private long exitedAt;
    private long mayKillAt = System.nanoTime();
    private boolean terminated;
    private boolean lingered;
    private List<String> stoppedLeftovers = List.of();
    private boolean over;

    RunningChild(
            Supervisor supervisor, RootProcess leader, ProcessTree family, Duration linger, Duration leftoverGrace) {
        this.supervisor = supervisor;
        this.leader = leader;
        this.family = family;
        this.linger = linger;
        this.leftoverGrace = leftoverGrace;
    }

    @Override
    public long pid() {
        return leader.pid();
    }

    @Override
    public void stop(Duration grace) {
        long wanted = System.nanoTime() + nanos(grace);
        killAt.updateAndGet(set -> set != null && set - wanted < 0 ? set : Long.valueOf(wanted));
    }

    @Override
    public boolean endLinger() {
        if (exit != null && !over && killAt.get() == null) {
            stoppedLeftovers = family.describe();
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
        while (!over) {
            signalIfDue();
            long millisLeft = Math.max(0, (deadline - System.nanoTime() + 999_999) / 1_000_000);
            leader.pump((int) Math.min(millisLeft, tickMillis()), log);
            noteExit();
            if (exit != null && family.isGone()) {
                // If the lease ended during the linger, the leftovers were killed and their work is cut short.
                exit = lingered && supervisor.lapsed() ? exit.asLost() : exit;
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

    private int tickMillis() {
        boolean ending = exit != null && (terminated || System.nanoTime() - exitedAt < SETTLE_NANOS);
        return ending ? ENDING_TICK_MILLIS : RUNNING_TICK_MILLIS;
    }

    private void noteExit() {
        Exit seen = leader.exit();
        if (exit == null && seen != null) {
            exit = supervisor.lapsed() ? seen.asLost() : seen;
            exitedAt = System.nanoTime();
            family.onLeaderReaped();
        }
    }

    private void signalIfDue() {
        long now = System.nanoTime();
        if (exit != null && now - exitedAt >= nanos(linger)) {
            endLinger();
        }
        Long due = killAt.get();
        if (due != null && !terminated) {
            terminated = true;
            family.terminate();
        } else if (now - mayKillAt >= 0 && ((due != null && now - due >= 0) || supervisor.knownToHaveLapsed())) {
            mayKillAt = now + KILL_PAUSE_NANOS;
            family.kill();
        }
    }

    private void finish(OutputStream log) throws IOException {
        over = true;
        try {
            leader.drain(log);
        } finally {
            leader.close();
            supervisor.forget(family);
        }
    }

    /** Capped, so that "forever" can be added to a clock. */
    private static long nanos(Duration duration) {
        return Math.min(TimeUnit.NANOSECONDS.convert(duration), Long.MAX_VALUE / 4);
    }
}
