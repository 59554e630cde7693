package dev.lockstep.process;

import static java.util.Objects.requireNonNull;

import dev.lockstep.process.tree.ProcessTag;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A deadline, the graces by which some launches may pass it, and the {@link Watchdog} that enforces both. Once the
 * deadline has passed neither can be extended, until the lease is {@linkplain #renew renewed}. A watchdog that dies is
 * replaced.
 */
final class WatchdogLease {
    private static final Logger LOG = LoggerFactory.getLogger(WatchdogLease.class);
    private static final int MAX_REPLACEMENTS = 100;

    /** All that the watchdog prints about so many fits in a pipe, so it cannot block on a JVM that is frozen. */
    private static final int MAX_GRACES = 2_000;

    private final Watchdog.Subject subject;
    private final Set<Long> rootPids = ConcurrentHashMap.newKeySet();
    private final Map<Long, Launch> withGrace = new ConcurrentHashMap<>();
    private volatile Watchdog watchdog;
    private volatile @Nullable Long deadline;
    private volatile boolean ended;
    private volatile boolean closed;

    /** Counts the renewals. A launch that is not carried over into the next term is lost. */
    private volatile int term;

    private int replacements;

    /** One launch's part in the lease. Once it is lost it stays so. */
    final class Launch {
        private final long number;
        private final long rootPid;
        private volatile int heldIn = term;
        private long graceNanos;

        private Launch(long number, long rootPid) {
            this.number = number;
            this.rootPid = rootPid;
        }

        void setGrace(long nanos) {
            synchronized (WatchdogLease.this) {
                boolean fits = withGrace.size() < MAX_GRACES || withGrace.containsKey(number);
                if (fits && heldIn == term && !isExpired()) {
                    graceNanos = nanos;
                    withGrace.put(number, this);
                    watchdog.setGrace(number, rootPid, nanos);
                }
            }
        }

        /** Whether its processes have been killed, or must be. */
        boolean isLost() {
            isExpired();
            return isKnownLost();
        }

        /** Makes no system call while the lease is held, so it may report the loss slightly later. */
        boolean isKnownLost() {
            if (!isKnownExpired() && heldIn == term) {
                return false;
            }
            synchronized (WatchdogLease.this) {
                return heldIn != term || (ended && !hasGraceLeft());
            }
        }

        private boolean hasGraceLeft() {
            if (closed || watchdog.hasKilled(number) || System.nanoTime() - requireNonNull(deadline) >= graceNanos) {
                withGrace.remove(number);
            }
            return withGrace.containsKey(number);
        }

        /** Its processes have ended. */
        void release() {
            synchronized (WatchdogLease.this) {
                heldIn = -1;
                if (rootPids.remove(rootPid)) {
                    watchdog.drop(rootPid);
                }
                if (withGrace.remove(number) != null) {
                    watchdog.forget(number);
                }
            }
        }
    }

    private WatchdogLease(Watchdog.Subject subject) throws IOException {
        this.subject = subject;
        this.watchdog = new Watchdog(subject);
    }

    static WatchdogLease open(Watchdog.Subject subject) throws IOException {
        WatchdogLease lease = new WatchdogLease(subject);
        lease.replaceAtDeath(lease.watchdog);
        return lease;
    }

    Launch onLaunched(ProcessTag tag, long rootPid) {
        return new Launch(tag.number(), rootPid);
    }

    synchronized boolean extend(long until) {
        if (isExpired()) {
            return false;
        }
        Long current = deadline;
        if (current == null || until - current > 0) {
            deadline = until;
            watchdog.setDeadline(until);
        }
        return true;
    }

    /**
     * Starts a new term, with a new watchdog, since one that has begun to kill never stops. Only the launches that still have
     * grace are carried over. No launch may be in progress.
     */
    synchronized void renew(long until) throws IOException {
        if (closed) {
            return;
        }
        ended = true;
        Watchdog next = startWatchdog(until);
        Watchdog earlier = watchdog;
        earlier.halt();
        List.copyOf(withGrace.values()).stream()
                .filter(Launch::hasGraceLeft)
                .forEach(launch -> launch.heldIn = term + 1);
        term++;
        watchdog = next;
        deadline = until;
        ended = false;
        earlier.stop();
        replaceAtDeath(next);
    }

    boolean isHeld() {
        return deadline != null && !isExpired();
    }

    /** Also asks the watchdog, because a renewal that was in time here may have reached it too late. */
    boolean isExpired() {
        Watchdog asked = watchdog;
        if (!ended && asked.hasFired()) {
            endIf(() -> asked.equals(watchdog));
        }
        return isKnownExpired();
    }

    private boolean isKnownExpired() {
        if (!ended && isPastDeadline()) {
            endIf(this::isPastDeadline);
        }
        return ended;
    }

    private boolean isPastDeadline() {
        // Read the clock first. Otherwise, after a pause, a later time could be compared with an outdated deadline.
        long now = System.nanoTime();
        Long current = deadline;
        return current != null && now - current >= 0;
    }

    /** The condition is checked under the lock, since what was seen before may be from before a renewal. */
    private synchronized void endIf(BooleanSupplier stillTrue) {
        ended = ended || stillTrue.getAsBoolean();
    }

    /** Ends the lease and every grace for good. */
    synchronized void end() {
        closed = true;
        ended = true;
    }

    /** Gives the watchdog the pid of a root process, which it might not recognize by its tag. */
    synchronized void track(long rootPid) {
        rootPids.add(rootPid);
        watchdog.add(rootPid);
    }

    /** Makes the watchdog send CONT to a process, which it can do without forking. */
    void resume(long pid) {
        watchdog.resume(pid);
    }

    private Watchdog startWatchdog(@Nullable Long until) throws IOException {
        List.copyOf(withGrace.values()).forEach(Launch::isKnownLost);
        Watchdog started = new Watchdog(subject);
        rootPids.forEach(started::add);
        withGrace.values().forEach(launch -> started.setGrace(launch.number, launch.rootPid, launch.graceNanos));
        if (until != null) {
            started.setDeadline(until);
        }
        return started;
    }

    private void replaceAtDeath(Watchdog current) {
        current.onDeath(() -> replace(current));
    }

    private synchronized void replace(Watchdog dead) {
        if (closed || !dead.equals(watchdog) || (isExpired() && withGrace.isEmpty())) {
            return;
        }
        try {
            if (++replacements > MAX_REPLACEMENTS) {
                throw new IOException("it keeps dying");
            }
            watchdog = startWatchdog(deadline);
            replaceAtDeath(watchdog);
            LOG.warn("The watchdog was killed; started another");
        } catch (IOException | OutOfMemoryError e) {
            LOG.error("The watchdog was killed and cannot be replaced, so the lease ends: {}", e.getMessage());
            end();
        }
    }

    synchronized void close() {
        end();
        watchdog.stop();
    }
}
