package dev.lockstep.scheduler.maintenance;

import dev.lockstep.job.protocol.Absence;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.Kept;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.KeptRecords;
import dev.lockstep.scheduler.state.Step;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Writes the {@link Kept} records, and deletes those that are too old or too many. */
public final class Keeping {
    /** Keeps the list of rows within one reply. */
    private static final int MOST_ROWS = 30_000;

    /** The history takes at most one part in so many of the store's budget. */
    private static final int BUDGET_PER_HISTORY = 16;

    /** Bounds the series of the metrics. */
    public static final int MOST_NAMES = 200;

    private static final int MOST_DEPARTURES = 1_000;

    /** A clock that is wrong for less than this deletes nothing. */
    private static final Duration CLOCK_STEADY_FOR = Duration.ofHours(1);

    private Keeping() {}

    /** A record, and when it must go. */
    private record Expiry(Kept.Key key, long at) {}

    public static Step onEnded(JobRecord job, DecisionContext at) {
        return job.isStandIn()
                ? Step.NONE
                : keep(at.state().kept().outcomesOf(job.header().name()).plus(job), at);
    }

    public static Step onDeleted(JobRecord job, DecisionContext at) {
        return job.isStandIn() ? Step.NONE : keep(Kept.HistoryRow.of(job), at);
    }

    static Step onDeparted(Absence absence, DecisionContext at) {
        return absence.owner().name().isEmpty() ? Step.NONE : keep(new Kept.Departure(absence.owner(), at.now()), at);
    }

    private static Step keep(Kept record, DecisionContext at) {
        return at.state().kept().isKeeping()
                ? Step.of(new Change.Keep(record, at.state().kept().has(record.key())))
                : Step.NONE;
    }

    public static Step next(DecisionContext at) {
        return first(at)
                .filter(expiry -> expiry.at() <= at.now())
                .map(expiry -> Step.of(new Change.Forget(expiry.key())))
                .orElse(Step.NONE);
    }

    /** When {@link #next} has something to delete, if nothing happens before. */
    public static long dueAt(DecisionContext at) {
        return first(at).map(Expiry::at).orElse(Long.MAX_VALUE);
    }

    private static Optional<Expiry> first(DecisionContext at) {
        KeptRecords kept = at.state().kept();
        List<Expiry> oldest = new ArrayList<>();
        if (!kept.history().isEmpty()) {
            String name = kept.history().first();
            boolean tooMany = kept.history().size() > MOST_ROWS
                    || kept.historyBytes() > at.retention().budget() / BUDGET_PER_HISTORY;
            oldest.add(expiry(
                    new Kept.Key(Kept.Kind.HISTORY, name),
                    tooMany,
                    Kept.HistoryRow.endedAt(name) + Kept.JOBS_KEPT_FOR.toMillis(),
                    at));
        }
        // An alert may rest on the name of a schedule, so the others go first.
        kept.outcomes().stream()
                .filter(name -> !at.state().schedules().has(name.name()))
                .findFirst()
                .or(() -> kept.outcomes().stream()
                        .findFirst()
                        .filter(name -> kept.outcomes().size() > MOST_NAMES))
                .ifPresent(name -> oldest.add(expiry(
                        name.key(),
                        kept.outcomes().size() > MOST_NAMES,
                        name.lastEndedAt() + Kept.JOBS_KEPT_FOR.toMillis(),
                        at)));
        if (!kept.departures().isEmpty()) {
            Kept.Departure departure = kept.departures().first();
            oldest.add(expiry(
                    departure.key(),
                    kept.departures().size() > MOST_DEPARTURES,
                    departure.at() + Kept.WORKERS_KEPT_FOR.toMillis(),
                    at));
        }
        return oldest.stream().min(Comparator.comparingLong(Expiry::at));
    }

    private static Expiry expiry(Kept.Key key, boolean tooMany, long tooOldAt, DecisionContext at) {
        return new Expiry(key, tooMany ? at.now() : Math.max(tooOldAt, at.time().steadyAt(CLOCK_STEADY_FOR)));
    }
}
