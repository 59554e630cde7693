package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.cron.Cron;
import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.Ledger;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.job.state.StoredJobState;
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
import java.util.stream.Stream;

/** Starts scheduled jobs. A slot is marked as handled in the transaction that stores its job, so it fires once. */
public final class CronScheduler {
    /** A slot is on time for this long, which outlasts a change of coordinator. After that it has been missed. */
    private static final Duration GRACE = Duration.ofSeconds(15);
    /** Slots that are marked as handled further ahead than this were marked by a clock that was wrong. */
    private static final Duration FURTHEST_AHEAD = Duration.ofHours(3);
    /** How long this coordinator's clock must have been steady before it resets such a mark. */
    private static final Duration CLOCK_STEADY_FOR = Duration.ofMinutes(1);

    private static final int SCHEDULES_AT_ONCE = 32;

    /** Bounds a schedule's record. */
    private static final int MOST_DUE = 1_000;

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
        at.state().schedules().backfilling().stream()
                .filter(firing::hasRoomToBackfill)
                .limit(SCHEDULES_AT_ONCE)
                .forEachOrdered(firing::backfill);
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
                        Change.Note.ofSchedule(
                                entry.name(),
                                "goes on from now: a clock that was ahead had taken it to "
                                        + entry.format(Instant.ofEpochMilli(
                                                entry.schedule().handledUntil()))),
                        new Change.SaveSchedule(entry.schedule().rewound(at.now()), entry.version())))
                .orElse(Step.NONE);
    }

    /** Notes a success in the schedules that run after it, in the transaction that stores it. They start from there. */
    static Step onEnded(JobRecord job, DecisionContext at) {
        Step step = Step.NONE;
        for (Entry entry : job.state() == StoredJobState.SUCCEEDED
                ? at.state().schedules().after(job.header().name())
                : List.<Entry>of()) {
            ScheduleRecord schedule = entry.schedule();
            JobHeader.Slot own = job.header().slot();
            String slot =
                    own == null ? entry.format(Instant.ofEpochMilli(job.header().submittedAt())) : own.time();
            if (schedule.due().size() >= MOST_DUE) {
                step = step.plus(new Change.SaveSchedule(
                        schedule.skipped(slot, "too many runs are due at once"), entry.version()));
            } else if (!schedule.paused()) {
                step = step.plus(new Change.SaveSchedule(
                        schedule.withDue(Stream.concat(schedule.due().stream(), Stream.of(slot))
                                .toList()),
                        entry.version()));
            }
        }
        return step;
    }

    private void fire(Entry entry) {
        ScheduleRecord schedule = entry.schedule();
        List<String> due = schedule.due();
        ScheduleRecord handled = due.isEmpty()
                ? handle(entry, requireNonNull(entry.cron()), Instant.ofEpochMilli(entry.next()))
                : start(schedule.withDue(due.subList(1, due.size())), due.get(0));
        changes.add(new Change.SaveSchedule(handled, entry.version()));
    }

    private ScheduleRecord handle(Entry entry, Cron cron, Instant next) {
        Instant now = Instant.ofEpochMilli(at.now());
        Instant missedUpTo = now.minus(GRACE);
        boolean onTime = next.isAfter(missedUpTo);
        Instant slot = onTime ? next : cron.latest(next, missedUpTo).orElse(next);
        ScheduleRecord passed = entry.schedule().passed(slot.toEpochMilli());
        if (passed.activeSince() == 0 && at.state().kept().isKeeping()) {
            // Format 1 did not store it, and successes are known only from now on.
            passed = passed.withActiveSince(entry.schedule().handledUntil());
        }
        return onTime
                        || (passed.spec().catchUp() == ScheduleSpec.CatchUp.LATEST
                                && cron.latest(slot, now).isEmpty())
                ? start(passed, cron.format(slot))
                : skip(passed, cron.format(slot), "it was missed, with any before it, while no coordinator ran");
    }

    private ScheduleRecord start(ScheduleRecord schedule, String slot) {
        JobTable jobs = at.state().jobs();
        NavigableSet<Long> unfinished = jobs.runsOf(schedule.name());
        if (!unfinished.isEmpty() && schedule.spec().overlap() == ScheduleSpec.Overlap.SKIP) {
            return skip(
                    schedule,
                    slot,
                    jobs.record(unfinished.first()).orElseThrow().id() + " has not finished");
        }
        if (!ledger.hasRoomFor(schedule.bundle().bytes())) {
            return skip(schedule, slot, "unfinished jobs fill the store's budget");
        }
        String job = create(
                schedule,
                new JobHeader.Slot(slot, schedule.spec().overlap() == ScheduleSpec.Overlap.QUEUE),
                "schedule " + schedule.name());
        return schedule.started(slot, job).withLastSkip(null);
    }

    private boolean hasRoomToBackfill(Entry entry) {
        return entry.next() > at.now()
                && at.state().jobs().runsOf(entry.name()).size()
                        < requireNonNull(entry.schedule().backfill()).parallel()
                && ledger.hasRoomFor(entry.schedule().bundle().bytes());
    }

    private void backfill(Entry entry) {
        ScheduleRecord.Backfill backfill = requireNonNull(entry.schedule().backfill());
        Instant slot = Instant.ofEpochMilli(backfill.next());
        create(entry.schedule(), new JobHeader.Slot(entry.format(slot), false), backfill.by());
        ScheduleRecord.Backfill rest = requireNonNull(entry.cron())
                .next(slot)
                .filter(next -> backfill.left() > 1)
                .map(next -> new ScheduleRecord.Backfill(
                        next.toEpochMilli(), backfill.left() - 1, backfill.parallel(), backfill.by()))
                .orElse(null);
        changes.add(new Change.SaveSchedule(entry.schedule().withBackfill(rest), entry.version()));
    }

    /** Returns the job's id. */
    private String create(ScheduleRecord schedule, JobHeader.Slot slot, String by) {
        long number = ledger.lastJob() + 1;
        while (at.state().jobs().hasId(schedule.name() + "-" + number)) {
            number++;
        }
        JobHeader header = new JobHeader(
                number, schedule.name() + "-" + number, schedule.name(), schedule.bundle(), at.now(), slot);
        ledger = ledger.admitting(header);
        changes.add(new Change.CreateJob(JobRecord.submitted(header, by)));
        changes.add(new Change.Note(header.id(), "scheduled for " + slot.time()));
        return header.id();
    }

    private ScheduleRecord skip(ScheduleRecord schedule, String slot, String reason) {
        changes.add(Change.Note.ofSchedule(schedule.name(), "skipped " + slot + ": " + reason));
        return schedule.skipped(slot, reason);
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
