package dev.lockstep.client.internal;

import com.google.common.collect.Comparators;
import dev.lockstep.cron.Cron;
import dev.lockstep.job.definition.ScheduleSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.spec.TimeSpan;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Schedules;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.InvalidArgumentException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Starts runs of a schedule outside its own slots. */
public record ScheduleRuns(Tree tree, String by) {
    private static final int MOST_SLOTS = 100_000;
    private static final int MOST_PARALLEL = 1_000;

    /** A backfill that was stored. Its slots are in the schedule's zone. */
    public record Planned(String name, int runs, String firstSlot, String lastSlot) {}

    /** Starts a run now, even if the schedule is paused or has one unfinished. Returns the job's id. */
    public String run(String name) {
        tree.sync();
        Schedules schedules = new Schedules(tree);
        ScheduleRecord schedule = schedules.get(name);
        Instant now = Instant.now();
        JobHeader.Slot slot = new JobHeader.Slot(
                Cron.format(now, ZoneId.of(schedule.spec().timezone())),
                schedule.spec().overlap() == ScheduleSpec.Overlap.QUEUE);
        String job = new Jobs(tree)
                .submit(name, schedule.bundle(), new Jobs.Origin(by, now.toEpochMilli(), slot))
                .id();
        try {
            schedules.update(name, latest -> latest.started(slot.time(), job));
        } catch (RefusedException | UnreachableException e) {
            // The job is stored, so its id must be given. The schedule only shows an earlier run as its last.
        }
        return job;
    }

    /** Stores the past slots in a span, of which the coordinator then starts each once. */
    public Planned backfill(String name, String from, String to, int parallel) {
        tree.sync();
        new ClusterFormat(tree).requireUpgraded("a backfill");
        if (parallel < 1 || parallel > MOST_PARALLEL) {
            throw new InvalidArgumentException("parallel is from 1 to " + MOST_PARALLEL);
        }
        ScheduleSpec spec = new Schedules(tree).get(name).spec();
        if (spec.after() != null) {
            throw new RefusedException(
                    "schedule " + name + " has no slots of its own; a backfill of " + spec.after() + " runs it too");
        }
        Cron cron = Cron.of(spec);
        List<Instant> slots = pastSlots(cron, ZoneId.of(spec.timezone()), from, to);
        new Schedules(tree).update(name, schedule -> {
            if (schedule.backfill() != null) {
                throw new RefusedException("schedule " + name + " has a backfill with "
                        + Text.count(schedule.backfill().left(), "run")
                        + " left; wait for it, or end it with --cancel");
            }
            if (!schedule.spec().equals(spec)) {
                throw new RefusedException("schedule " + name + " has just been replaced; try again");
            }
            return schedule.withBackfill(
                    new ScheduleRecord.Backfill(slots.get(0).toEpochMilli(), slots.size(), parallel, by));
        });
        return new Planned(name, slots.size(), cron.format(slots.get(0)), cron.format(slots.get(slots.size() - 1)));
    }

    private static List<Instant> pastSlots(Cron cron, ZoneId zone, String from, String to) {
        Instant now = Instant.now();
        Instant first = TimeSpan.parse("--from", from, zone, now).first();
        Instant last = Comparators.min(TimeSpan.parse("--to", to, zone, now).last(), now);
        if (first.isAfter(last)) {
            throw new InvalidArgumentException(
                    "--from is " + (first.isAfter(now) ? "in the future" : "later than --to"));
        }
        List<Instant> slots = Stream.iterate(
                        cron.next(first.minusMillis(1)),
                        slot -> slot.filter(time -> !time.isAfter(last)).isPresent(),
                        slot -> slot.flatMap(cron::next))
                .flatMap(Optional::stream)
                .limit(MOST_SLOTS + 1)
                .toList();
        if (slots.isEmpty()) {
            throw new RefusedException(
                    "the schedule has no past slot from " + cron.format(first) + " to " + cron.format(last));
        }
        if (slots.size() > MOST_SLOTS) {
            throw new RefusedException(
                    "a backfill makes at most " + Text.count(MOST_SLOTS, "run") + "; choose a shorter span");
        }
        return slots;
    }

    /** Starts no more runs of a backfill. Those that have started go on. */
    public void cancelBackfill(String name) {
        tree.sync();
        new Schedules(tree).update(name, schedule -> {
            if (schedule.backfill() == null) {
                throw new RefusedException("schedule " + name + " has no backfill");
            }
            return schedule.withBackfill(null);
        });
    }
}
