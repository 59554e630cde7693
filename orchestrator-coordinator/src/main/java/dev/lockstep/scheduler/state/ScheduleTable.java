package dev.lockstep.scheduler.state;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.SetMultimap;
import com.google.common.collect.TreeMultimap;
import dev.lockstep.cron.Cron;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.value.Versioned;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The schedules that this program can run, in the order of their next slots. */
public final class ScheduleTable {
    private final Map<String, Entry> byName = new HashMap<>();
    private final NavigableSet<Entry> byNextSlot =
            new TreeSet<>(Comparator.comparingLong(Entry::next).thenComparing(Entry::name));
    private final NavigableSet<Entry> byHandled = new TreeSet<>(
            Comparator.<Entry>comparingLong(entry -> entry.schedule().handledUntil())
                    .thenComparing(Entry::name));

    private final SetMultimap<String, String> byAfter = TreeMultimap.create();
    private final Set<String> backfilling = new TreeSet<>();
    private @Nullable List<Entry> all;

    /**
     * A schedule, with its next slot worked out once.
     *
     * @param cron null if it has {@code after}
     * @param next {@link Long#MAX_VALUE} if it is paused or has no further slot
     */
    public record Entry(
            ScheduleRecord schedule, int version, @Nullable Cron cron, ZoneId zone, long next) {
        public String format(Instant slot) {
            return Cron.format(slot, zone);
        }

        public String name() {
            return schedule.name();
        }
    }

    /** Throws, and leaves the schedule out, if this program cannot parse its cron line or lacks its time zone. */
    void put(Versioned<ScheduleRecord> stored) {
        ScheduleRecord schedule = stored.value();
        remove(schedule.name());
        String after = schedule.spec().after();
        Cron cron = after == null ? Cron.of(schedule.spec()) : null;
        long next = Optional.ofNullable(cron)
                .flatMap(line -> line.next(Instant.ofEpochMilli(schedule.handledUntil())))
                .filter(slot -> !schedule.paused())
                .map(Instant::toEpochMilli)
                .orElse(Long.MAX_VALUE);
        Entry entry = new Entry(
                schedule,
                stored.version(),
                cron,
                ZoneId.of(schedule.spec().timezone()),
                schedule.due().isEmpty() ? next : 0);
        if (after != null) {
            byAfter.put(after, schedule.name());
        }
        if (schedule.backfill() != null && cron != null) {
            backfilling.add(schedule.name());
        }
        byName.put(schedule.name(), entry);
        byNextSlot.add(entry);
        byHandled.add(entry);
    }

    void remove(String name) {
        all = null;
        Entry entry = byName.remove(name);
        if (entry != null) {
            backfilling.remove(name);
            Optional.ofNullable(entry.schedule().spec().after()).ifPresent(after -> byAfter.remove(after, name));
            byNextSlot.remove(entry);
            byHandled.remove(entry);
        }
    }

    public boolean has(String name) {
        return byName.containsKey(name);
    }

    /** Those that run after the jobs of a name. */
    public List<Entry> after(String name) {
        return named(byAfter.get(name));
    }

    public List<Entry> backfilling() {
        return named(backfilling);
    }

    private List<Entry> named(Set<String> names) {
        return names.stream().map(name -> requireNonNull(byName.get(name))).toList();
    }

    /** By name, in a copy that other threads may read. */
    public List<Entry> all() {
        if (all == null) {
            all = named(new TreeSet<>(byName.keySet()));
        }
        return all;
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
