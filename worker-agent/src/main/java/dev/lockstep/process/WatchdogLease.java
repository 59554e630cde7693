package dev.lockstep.process;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A deadline that can be extended until it has once expired, and the {@link Watchdog} that enforces it. A watchdog that
 * dies is replaced.
 */
final class WatchdogLease {
    private static final Logger LOG = LoggerFactory.getLogger(WatchdogLease.class);

    private static final int MAX_REPLACEMENTS = 100;

    private final int supervisorId;
    private final boolean hasProc;
    private final Set<Long> rootPids = ConcurrentHashMap.newKeySet();
    private volatile Watchdog watchdog;
    private volatile @Nullable Long deadline;
    private volatile boolean ended;
    private int replacements;

    private WatchdogLease(int supervisorId, boolean hasProc) throws IOException {
        this.supervisorId = supervisorId;
        this.hasProc = hasProc;
        this.watchdog = new Watchdog(supervisorId, hasProc);
    }

    static WatchdogLease open(int supervisorId, boolean hasProc) throws IOException {
        WatchdogLease lease = new WatchdogLease(supervisorId, hasProc);
        lease.watchdog.onDeath(lease::replaceWatchdog);
        return lease;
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

    boolean isHeld() {
        return deadline != null && !isExpired();
    }

    /** Also asks the watchdog, because a renewal that was in time here may have reached it too late. */
    boolean isExpired() {
        if (!ended && watchdog.hasFired()) {
            end();
        }
        return isKnownExpired();
    }

    boolean isKnownExpired() {
        // Read the clock first. Otherwise, after a pause, a later time could be compared with an outdated deadline.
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

    /** Gives the watchdog the pid of a root process, which it might not recognize by its tag. */
    synchronized void track(long rootPid) {
        rootPids.add(rootPid);
        watchdog.add(rootPid);
    }

    /** Makes the watchdog send CONT to a process, which it can do without forking. */
    void resume(long pid) {
        watchdog.resume(pid);
    }

    void untrack(long rootPid) {
        if (rootPids.remove(rootPid)) {
            watchdog.drop(rootPid);
        }
    }

    private synchronized void replaceWatchdog() {
        if (isExpired()) {
            return;
        }
        try {
            if (++replacements > MAX_REPLACEMENTS) {
                throw new IOException("it keeps dying");
            }
            watchdog = new Watchdog(supervisorId, hasProc);
            rootPids.forEach(watchdog::add);
            Long current = deadline;
            if (current != null) {
                watchdog.setDeadline(current);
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
        watchdog.stop();
    }
}
