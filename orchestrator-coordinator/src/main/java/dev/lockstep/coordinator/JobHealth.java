package dev.lockstep.coordinator;

import com.google.common.collect.Maps;
import dev.lockstep.job.state.Kept;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.scheduler.maintenance.Keeping;
import dev.lockstep.scheduler.state.ScheduleTable;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** How the jobs of each name have ended, and which schedules are owed a success. Any thread may read it. */
public record JobHealth(List<Kept.NameOutcomes> outcomes, List<ScheduleTable.Entry> schedules) {
    /** For each active cron schedule, up to a bound: its first slot since it became active and since the slot of its last success. */
    public SortedMap<String, Instant> dueSlots() {
        Map<String, Kept.NameOutcomes> byName = Maps.uniqueIndex(outcomes, Kept.NameOutcomes::name);
        SortedMap<String, Instant> due = new TreeMap<>();
        for (ScheduleTable.Entry entry : schedules) {
            ScheduleRecord schedule = entry.schedule();
            long from = Math.max(
                    schedule.activeSince(),
                    byName.getOrDefault(entry.name(), Kept.NameOutcomes.none(entry.name()))
                            .lastSuccessFor());
            if (entry.cron() != null && !schedule.paused() && due.size() < Keeping.MOST_NAMES) {
                entry.cron()
                        .next(Instant.ofEpochMilli(from == 0 ? schedule.handledUntil() : from))
                        .ifPresent(slot -> due.put(entry.name(), slot));
            }
        }
        return due;
    }
}
