package dev.lockstep.process;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A deadline that can be moved until it has passed once, and the watchdog that is kept alive to enforce it. */
final class WatchdogLease {
    private static final Logger LOG = LoggerFactory.getLogger(WatchdogLease.class);

    private static final int MOST_REPLACEMENTS = 100;

    private final int supervisor;
    private final boolean hasProc;
    private final Set<Long> leaders = ConcurrentHashMap.newKeySet();
    private volatile Watchdog watchdog;
    private volatile @Nullable Long deadline;
    private volatile boolean ended;
    private int replacements;

    private WatchdogLease(int supervisor, boolean hasProc) throws IOException {
        this.supervisor = supervisor;
        this.hasProc = hasProc;
        this.watchdog = new Watchdog(supervisor, hasProc);
    }

    static WatchdogLease open(int supervisor, boolean hasProc) throws IOException {
        WatchdogLease lease = new WatchdogLease(supervisor, hasProc);
        lease.watchdog.onDeath(lease::replaceWatchdog);
        return lease;
    }

    synchronized boolean extend(long until) {
        if (lapsed()) {
            return false;
        }
        Long current = deadline;
        if (current == null || until - current > 0) {
            deadline = until;
            watchdog.allowUntil(until);
        }
        return true;
    }

    boolean isHeld() {
        return deadline != null && !lapsed();
    }

    /** The watchdog has a say, because a renewal that was in time here may have reached it too late. */
    boolean lapsed() {
        if (!ended && watchdog.hasFired()) {
            end();
        }
        return knownToHaveLapsed();
    }

    boolean knownToHaveLapsed() {
        // In this order, or a pause in between would hold a later time against a deadline that has moved since.
        long now = System.nanoTime();
        Long current = deadline;
        if (current != null && now - current >= 0) {
            end();
        }
        return ended;
    }

    void end() {
        ended = true;
    }

    synchronized void cover(long leader) {
        leaders.add(leader);
        watchdog.add(leader);
    }

    /** Has the watchdog send CONT, which it can do without a new process. */
    void resume(long pid) {
        watchdog.resume(pid);
    }

    void uncover(long leader) {
        if (leaders.remove(leader)) {
            watchdog.drop(leader);
        }
    }

    private synchronized void replaceWatchdog() {
        if (lapsed()) {
            return;
        }
        try {
            if (++replacements > MOST_REPLACEMENTS) {
                throw new IOException("it keeps dying");
            }
            watchdog = new Watchdog(supervisor, hasProc);
            leaders.forEach(watchdog::add);
            Long current = deadline;
            if (current != null) {
                watchdog.allowUntil(current);
            }
            watchdog.onDeath(this::replaceWatchdog);
            LOG.warn("The watchdog was killed; started another");
        } catch (IOException | OutOfMemoryError e) {
            LOG.error("The watchdog was killed and cannot be replaced, so the lease ends: {}", e.getMessage());
            end();
        }
    }

    synchronized void close() {
        end();
        watchdog.dismiss();
    }
}
