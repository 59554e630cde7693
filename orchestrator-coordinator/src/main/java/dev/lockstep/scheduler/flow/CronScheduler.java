package dev.lockstep.scheduler.flow;

import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.JobTable;
import dev.lockstep.scheduler.state.ScheduleTable.Entry;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;

/** Starts scheduled jobs. A slot is marked as handled in the transaction that stores its job, so it fires once. */
public final class CronScheduler {
    /** A slot is on time for this long, which outlasts a change of coordinator. After that it has been missed. */
    private static final Duration GRACE = Duration.ofSeconds(15);
    /** Slots that are marked as handled further ahead than this were marked by a clock that was wrong. */
    private static final Duration FURTHEST_AHEAD = Duration.ofHours(3);
    /** How long this coordinator's clock must have been steady before it resets such a mark. */
    private static final Duration CLOCK_STEADY_FOR = Duration.ofMinutes(1);

    private static final int SCHEDULES_AT_ONCE = 32;

    private final DecisionContext at;
    private final List<Change> changes = new ArrayList<>();
    private Ledger ledger;

    private CronScheduler(DecisionContext at) {
        this.at = at;
        this.ledger = at.state().ledger().value();
    }

    public static Step next(DecisionContext at) {
        CronScheduler firing = new CronScheduler(at);
        at.state().schedules().soonestFirst().stream()
                .takeWhile(entry -> entry.next() <= at.now())
                .limit(SCHEDULES_AT_ONCE)
                .forEachOrdered(firing::fire);
        Versioned<Ledger> stored = at.state().ledger();
        if (!firing.ledger.equals(stored.value())) {
            firing.changes.add(0, new Change.SaveLedger(firing.ledger, stored.version()));
        }
        return Step.of(firing.changes).or(() -> rewind(at));
    }

    /** When {@link #next} has something to do, if nothing happens before. */
    public static long dueAt(DecisionContext at) {
        long nextSlot = at.state().schedules().soonestFirst().stream()
                .findFirst()
                .map(Entry::next)
                .orElse(Long.MAX_VALUE);
        return aheadOfTime(at).isPresent() ? Math.min(nextSlot, at.time().steadyAt(CLOCK_STEADY_FOR)) : nextSlot;
    }

    private static Optional<Entry> aheadOfTime(DecisionContext at) {
        return at.state()
                .schedules()
                .furthestHandled()
                .filter(entry -> entry.schedule().handledUntil() > at.now() + FURTHEST_AHEAD.toMillis());
    }

    private static Step rewind(DecisionContext at) {
        return aheadOfTime(at)
                .filter(entry -> at.time().steadyAt(CLOCK_STEADY_FOR) <= at.now())
                .map(entry -> Step.of(
                        note(
                                entry,
                                "goes on from now: a clock that was ahead had taken it to "
                                        + entry.cron()
                                                .format(Instant.ofEpochMilli(
                                                        entry.schedule().handledUntil()))),
                        new Change.SaveSchedule(entry.schedule().rewound(at.now()), entry.version())))
                .orElse(Step.NONE);
    }

    private void fire(Entry entry) {
        ScheduleRecord handled = handle(entry, Instant.ofEpochMilli(entry.next()));
        changes.add(new Change.SaveSchedule(handled, entry.version()));
    }

    private ScheduleRecord handle(Entry entry, Instant next) {
        Instant now = Instant.ofEpochMilli(at.now());
        Instant missedUpTo = now.minus(GRACE);
        if (next.isAfter(missedUpTo)) {
            return start(entry, next);
        }
        Instant lastMissed = entry.cron().latest(next, missedUpTo).orElse(next);
        boolean newerIsDue = entry.cron().latest(lastMissed, now).isPresent();
        if (entry.schedule().spec().catchUp() == ScheduleSpec.CatchUp.LATEST && !newerIsDue) {
            return start(entry, lastMissed);
        }
        return skip(entry, lastMissed, "it was missed, with any before it, while no coordinator ran");
    }

    private ScheduleRecord start(Entry entry, Instant slot) {
        ScheduleRecord schedule = entry.schedule();
        JobTable jobs = at.state().jobs();
        NavigableSet<Long> unfinished = jobs.runsOf(schedule.name());
        if (!unfinished.isEmpty() && schedule.spec().overlap() == ScheduleSpec.Overlap.SKIP) {
            return skip(
                    entry, slot, jobs.record(unfinished.first()).orElseThrow().id() + " has not finished");
        }
        if (!ledger.hasRoomFor(schedule.bundle().bytes())) {
            return skip(entry, slot, "unfinished jobs fill the store's budget");
        }
        long number = ledger.lastJob() + 1;
        while (jobs.hasId(schedule.name() + "-" + number)) {
            number++;
        }
        String time = entry.cron().format(slot);
        JobHeader header = new JobHeader(
                number,
                schedule.name() + "-" + number,
                schedule.name(),
                schedule.bundle(),
                at.now(),
                new JobHeader.Slot(time, schedule.spec().overlap() == ScheduleSpec.Overlap.QUEUE));
        ledger = ledger.admitting(header);
        changes.add(new Change.CreateJob(JobRecord.submitted(header)));
        changes.add(new Change.Note(header.id(), "scheduled for " + time));
        return schedule.passed(slot.toEpochMilli()).started(time, header.id());
    }

    private ScheduleRecord skip(Entry entry, Instant slot, String reason) {
        changes.add(note(entry, "skipped " + entry.cron().format(slot) + ": " + reason));
        return entry.schedule().passed(slot.toEpochMilli());
    }

    private static Change note(Entry entry, String text) {
        return new Change.Note("schedule " + entry.name(), text);
    }

    /** With {@code overlap: queue}, the run that a job has to wait for. */
    public static Optional<JobRecord> runAhead(JobRecord job, ClusterState state) {
        JobHeader.Slot slot = job.header().slot();
        if (slot == null || !slot.queued() || job.status().startedAt() != 0) {
            return Optional.empty();
        }
        return Optional.ofNullable(state.jobs().runsOf(job.header().name()).lower(job.number()))
                .flatMap(state::job);
    }
}
