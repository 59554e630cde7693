package dev.lockstep.scheduler.state;

import dev.lockstep.cron.Cron;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.value.Versioned;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/** The schedules that this program can run, in the order of their next slots. */
public final class ScheduleTable {
    private final Map<String, Entry> byName = new HashMap<>();
    private final NavigableSet<Entry> byNextSlot =
            new TreeSet<>(Comparator.comparingLong(Entry::next).thenComparing(Entry::name));
    private final NavigableSet<Entry> byHandled = new TreeSet<>(
            Comparator.<Entry>comparingLong(entry -> entry.schedule().handledUntil())
                    .thenComparing(Entry::name));

    /**
     * A schedule, with its next slot worked out once.
     *
     * @param next {@link Long#MAX_VALUE} if it is paused or has no further slot
     */
    public record Entry(ScheduleRecord schedule, int version, Cron cron, long next) {
        public String name() {
            return schedule.name();
        }
    }

    /** Throws, and leaves the schedule out, if this program cannot parse its cron line or lacks its time zone. */
    void put(Versioned<ScheduleRecord> stored) {
        ScheduleRecord schedule = stored.value();
        remove(schedule.name());
        Cron cron = Cron.of(schedule.spec());
        long next = cron.next(Instant.ofEpochMilli(schedule.handledUntil()))
                .filter(slot -> !schedule.paused())
                .map(Instant::toEpochMilli)
                .orElse(Long.MAX_VALUE);
        Entry entry = new Entry(schedule, stored.version(), cron, next);
        byName.put(schedule.name(), entry);
        byNextSlot.add(entry);
        byHandled.add(entry);
    }

    void remove(String name) {
        Entry entry = byName.remove(name);
        if (entry != null) {
            byNextSlot.remove(entry);
            byHandled.remove(entry);
        }
    }

    /** The next to fire first. */
    public Collection<Entry> soonestFirst() {
        return Collections.unmodifiableCollection(byNextSlot);
    }

    /** The schedule whose slots are marked as handled up to the latest time. */
    public Optional<Entry> furthestHandled() {
        return byHandled.isEmpty() ? Optional.empty() : Optional.of(byHandled.last());
    }
}
