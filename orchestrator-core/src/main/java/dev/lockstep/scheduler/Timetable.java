package dev.lockstep.scheduler;

import dev.lockstep.cron.Cron;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.Ledger;
import dev.lockstep.job.ScheduleRecord;
import dev.lockstep.job.ScheduleSpec;
import dev.lockstep.job.Versioned;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts scheduled jobs. A slot is marked as handled in the transaction that stores its job, so it fires once. */
final class Timetable {
    /** A slot is on time for this long, which outlasts a change of coordinator. After that it has been missed. */
    private static final Duration GRACE = Duration.ofSeconds(15);

    private Timetable() {}

    /** A schedule, with its next slot worked out once. */
    record Entry(
            ScheduleRecord schedule,
            int version,
            Cron cron,
            @Nullable Instant next) {
        static Entry of(Versioned<ScheduleRecord> stored) {
            ScheduleRecord schedule = stored.value();
            Cron cron = Cron.of(schedule.spec());
            return new Entry(
                    schedule,
                    stored.version(),
                    cron,
                    cron.next(Instant.ofEpochMilli(schedule.handledUntil())).orElse(null));
        }
    }

    static void fire(Plan plan) {
        for (Entry entry : plan.state().schedules()) {
            Instant next = entry.next();
            if (next != null && !entry.schedule().paused() && !plan.full() && plan.reached(next.toEpochMilli())) {
                plan.add(new Change.SaveSchedule(handle(entry, next, plan), entry.version()));
                plan.wakeAt(plan.now());
            }
        }
    }

    private static ScheduleRecord handle(Entry entry, Instant next, Plan plan) {
        Instant now = Instant.ofEpochMilli(plan.now());
        Instant missedUpTo = now.minus(GRACE);
        if (next.isAfter(missedUpTo)) {
            return start(entry, next, plan);
        }
        Instant lastMissed = entry.cron().latest(next, missedUpTo).orElse(next);
        boolean newerIsDue = entry.cron().latest(lastMissed, now).isPresent();
        if (entry.schedule().spec().catchUp() == ScheduleSpec.CatchUp.LATEST && !newerIsDue) {
            return start(entry, lastMissed, plan);
        }
        return skip(entry, lastMissed, "it was missed, with any before it, while no coordinator ran", plan);
    }

    private static ScheduleRecord start(Entry entry, Instant slot, Plan plan) {
        ScheduleRecord schedule = entry.schedule();
        ClusterState state = plan.state();
        Optional<JobRecord> unfinished = unfinishedRuns(schedule.name(), state).findFirst();
        if (unfinished.isPresent() && schedule.spec().overlap() == ScheduleSpec.Overlap.SKIP) {
            return skip(entry, slot, unfinished.get().id() + " has not finished", plan);
        }
        Versioned<Ledger> ledger = state.ledger();
        if (!ledger.value().hasRoomFor(schedule.bundle().bytes())) {
            return skip(entry, slot, "unfinished jobs fill the store's budget", plan);
        }
        Set<String> taken = Stream.concat(state.liveRecords().stream(), state.finishedJobs().stream())
                .map(JobRecord::id)
                .collect(Collectors.toSet());
        long number = ledger.value().lastJob() + 1;
        while (taken.contains(schedule.name() + "-" + number)) {
            number++;
        }
        String time = entry.cron().format(slot);
        JobHeader header = new JobHeader(
                number,
                schedule.name() + "-" + number,
                schedule.name(),
                schedule.bundle(),
                plan.now(),
                new JobHeader.Slot(time, schedule.spec().overlap() == ScheduleSpec.Overlap.QUEUE));
        plan.add(new Change.SaveLedger(ledger.value().admitting(header), ledger.version()));
        plan.add(
                new Change.CreateJob(JobRecord.submitted(header), plan.archive().spec(schedule.bundle())));
        plan.note(header.id(), "scheduled for " + time);
        return schedule.passed(slot.toEpochMilli()).started(time, header.id());
    }

    private static ScheduleRecord skip(Entry entry, Instant slot, String reason, Plan plan) {
        plan.note(
                "schedule " + entry.schedule().name(), "skipped " + entry.cron().format(slot) + ": " + reason);
        return entry.schedule().passed(slot.toEpochMilli());
    }

    /** With {@code overlap: queue}, the run that a job has to wait for. */
    static Optional<JobRecord> runAhead(JobRecord job, ClusterState state) {
        JobHeader.Slot slot = job.header().slot();
        if (slot == null || !slot.queued() || job.status().startedAt() != 0) {
            return Optional.empty();
        }
        return unfinishedRuns(job.header().name(), state)
                .filter(other -> other.number() < job.number())
                .reduce((earlier, later) -> later);
    }

    private static Stream<JobRecord> unfinishedRuns(String schedule, ClusterState state) {
        return state.liveRecords().stream()
                .filter(job ->
                        job.header().slot() != null && job.header().name().equals(schedule));
    }
}
