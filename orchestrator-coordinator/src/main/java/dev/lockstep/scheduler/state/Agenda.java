package dev.lockstep.scheduler.state;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/** What needs a decision, so that a decision costs what has changed and not what is queued. */
public final class Agenda {
    private final Set<Long> toAdvance = new LinkedHashSet<>();
    private final Set<Long> toAnnounce = new LinkedHashSet<>();
    private final Map<Long, Timer> timerOf = new HashMap<>();
    private final NavigableSet<Timer> timers =
            new TreeSet<>(Comparator.comparingLong(Timer::at).thenComparingLong(Timer::job));
    private boolean mayHaveLeftovers = true;

    private record Timer(long at, long job) {}

    /** The jobs that may be able to move on, longest waiting first. */
    public Set<Long> toAdvance() {
        return toAdvance;
    }

    /** The jobs whose invitations, reason to wait and timer may be out of date. */
    public Set<Long> toAnnounce() {
        return toAnnounce;
    }

    /** Replaces a job's timer; {@link Long#MAX_VALUE} removes it. */
    public void setTimer(long job, long at) {
        Timer before = timerOf.remove(job);
        if (before != null) {
            timers.remove(before);
        }
        if (at != Long.MAX_VALUE) {
            Timer timer = new Timer(at, job);
            timerOf.put(job, timer);
            timers.add(timer);
        }
    }

    public void fireTimers(long now) {
        while (!timers.isEmpty() && timers.first().at() <= now) {
            long job = timers.first().job();
            setTimer(job, Long.MAX_VALUE);
            toAdvance.add(job);
        }
    }

    public boolean mayHaveLeftovers() {
        return mayHaveLeftovers;
    }

    public void setMayHaveLeftovers(boolean may) {
        mayHaveLeftovers = may;
    }

    public long dueAt(long now) {
        if (!toAdvance.isEmpty() || !toAnnounce.isEmpty() || mayHaveLeftovers) {
            return now;
        }
        return timers.isEmpty() ? Long.MAX_VALUE : timers.first().at();
    }
}
