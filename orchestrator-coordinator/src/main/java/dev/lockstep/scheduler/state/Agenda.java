package dev.lockstep.scheduler.state;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.lockstep.job.protocol.PhaseId;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;

/** What needs a decision, so that a decision costs what has changed and not what is queued. */
public final class Agenda {
    /** Openings count from one, so this stands for the job itself. */
    private static final int WHOLE_JOB = 0;

    private final Pending toAdvance = new Pending();
    private final Pending toAnnounce = new Pending();
    private final Map<PhaseId, Timer> timerOf = new HashMap<>();
    private final NavigableSet<Timer> timers =
            new TreeSet<>(Comparator.comparingLong(Timer::at).thenComparing(Timer::subject));
    private boolean mayHaveLeftovers = true;

    private record Timer(long at, PhaseId subject) {}

    /** Jobs that wait for a turn, and which of their phases do, each longest waiting first. */
    public static final class Pending {
        private final Set<Long> jobs = new LinkedHashSet<>();
        private final SetMultimap<Long, PhaseId> phases = LinkedHashMultimap.create();

        public void add(long job) {
            jobs.add(job);
        }

        public void add(PhaseId phase) {
            jobs.add(phase.job());
            phases.put(phase.job(), phase);
        }

        void addAll(Collection<OpenPhase> open) {
            open.forEach(phase -> add(phase.id()));
        }

        /** Whoever gives a job its turn removes it here. */
        public Set<Long> jobs() {
            return jobs;
        }

        /** Whoever gives a phase its turn removes it here. */
        public Set<PhaseId> phasesOf(long job) {
            return phases.get(job);
        }
    }

    /** What may be able to move on. */
    public Pending toAdvance() {
        return toAdvance;
    }

    /** What may have invitations, a reason to wait or a timer that is out of date. */
    public Pending toAnnounce() {
        return toAnnounce;
    }

    /** Replaces a job's timer; {@link Long#MAX_VALUE} removes it. */
    public void setTimer(long job, long at) {
        setTimer(new PhaseId(job, WHOLE_JOB), at);
    }

    /** Replaces a phase's timer; {@link Long#MAX_VALUE} removes it. */
    public void setTimer(PhaseId phase, long at) {
        Timer before = timerOf.remove(phase);
        if (before != null) {
            timers.remove(before);
        }
        if (at != Long.MAX_VALUE) {
            Timer timer = new Timer(at, phase);
            timerOf.put(phase, timer);
            timers.add(timer);
        }
    }

    public void fireTimers(long now) {
        while (!timers.isEmpty() && timers.first().at() <= now) {
            PhaseId subject = timers.first().subject();
            setTimer(subject, Long.MAX_VALUE);
            if (subject.opening() == WHOLE_JOB) {
                toAdvance.add(subject.job());
            } else {
                toAdvance.add(subject);
            }
        }
    }

    public boolean mayHaveLeftovers() {
        return mayHaveLeftovers;
    }

    public void setMayHaveLeftovers(boolean may) {
        mayHaveLeftovers = may;
    }

    public long dueAt(long now) {
        if (!toAdvance.jobs.isEmpty() || !toAnnounce.jobs.isEmpty() || mayHaveLeftovers) {
            return now;
        }
        return timers.isEmpty() ? Long.MAX_VALUE : timers.first().at();
    }
}
