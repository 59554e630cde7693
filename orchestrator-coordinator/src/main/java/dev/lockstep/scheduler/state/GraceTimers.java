package dev.lockstep.scheduler.state;

import com.google.common.collect.Sets;
import dev.lockstep.job.protocol.Absence;
import dev.lockstep.job.protocol.Offer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Counts the grace of absent workers' tasks, on the coordinator's monotonic clock. It is not stored, so a successor waits
 * anew; but it outlasts a reload of the state.
 */
public final class GraceTimers {
    /** Allows for the time that a kill takes. */
    private static final long MARGIN_MILLIS = 1_000;

    /** Allows for a worker's clock that runs slower than this one, by one part in so many. */
    private static final long DRIFT = 1_000;

    /**
     * A decision's time is from before the store was read for it, and so may be from before the worker's last write. The
     * wait therefore starts with the decision after the one that first saw the absence.
     */
    private final Set<Absence> seen = new HashSet<>();

    private final Map<Absence, DecisionTime> started = new HashMap<>();

    /** Starts the waits that are new, and puts the phases whose waits start or end on the agenda. Returns when the next will. */
    public long update(ClusterState state, DecisionTime time) {
        Set<Absence> absences = Set.copyOf(state.workers().absences());
        seen.retainAll(absences);
        started.keySet().retainAll(absences);
        if (absences.isEmpty()) {
            return Long.MAX_VALUE;
        }
        Set<Absence> starting = Set.copyOf(Sets.difference(seen, started.keySet()));
        starting.forEach(absence -> started.put(absence, time));
        long dueAt = seen.addAll(absences) ? time.millis() : Long.MAX_VALUE;
        for (InFlight phase : List.copyOf(state.inFlight().values())) {
            for (Offer offer : phase.offers()) {
                Absence absence =
                        state.workers().absence(offer.id().registration()).orElse(null);
                if (absence != null && offer.grace().isPresent() && started.containsKey(absence)) {
                    long left = millisLeft(offer, absence, time);
                    dueAt = left > 0 ? Math.min(dueAt, time.millis() + left) : dueAt;
                    if (left <= 0 || starting.contains(absence)) {
                        state.onInFlight(phase.phase());
                    }
                }
            }
        }
        return dueAt;
    }

    /** Whether the processes of an absent worker's offer must be dead by now. */
    public boolean isOver(Offer offer, Absence absence, DecisionTime time) {
        return millisLeft(offer, absence, time) <= 0;
    }

    /** When the wait for an offer ends, by the wall clock. Empty if there is no wait, or it has not started. */
    public Optional<Long> endOf(Offer offer, Absence absence) {
        long wait = waitMillis(offer, absence);
        return Optional.ofNullable(started.get(absence))
                .filter(start -> wait > 0)
                .map(start -> start.millis() + wait);
    }

    private long millisLeft(Offer offer, Absence absence, DecisionTime time) {
        return waitMillis(offer, absence)
                - (time.monotonicMillis() - started.getOrDefault(absence, time).monotonicMillis());
    }

    private static long waitMillis(Offer offer, Absence absence) {
        return offer.grace()
                .filter(grace -> !absence.dead())
                .map(grace -> grace.toMillis() + grace.toMillis() / DRIFT + MARGIN_MILLIS)
                .orElse(0L);
    }
}
