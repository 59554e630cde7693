package dev.lockstep.simulation;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.Kept;
import dev.lockstep.job.state.ScheduleRecord;
import dev.lockstep.store.Layout;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Holds schedules to one run for each slot and each success, and the history to a row for each job that was deleted. */
final class ScheduleChecker {
    static final String AFTER = "afterwards";
    static final String BACKFILLER = "backfiller";

    private final World world;
    private final Map<String, Integer> dueBefore = new HashMap<>();
    private final Set<String> slots = new HashSet<>();
    private final Multiset<String> owed = HashMultiset.create();
    private final Set<String> rowsOwed = new HashSet<>();

    /** Whether the cluster has had its newest format from the start, so that every coordinator knows of the history. */
    private boolean keeps = true;

    ScheduleChecker(World world) {
        this.world = world;
    }

    /** The coordinator may not have read a schedule that was just added, so the successes that it stored are taken from it. */
    void onSchedule(ScheduleRecord after) {
        int before = Objects.requireNonNullElse(
                dueBefore.put(after.name(), after.due().size()), 0);
        owed.addAll(after.due()
                .subList(Math.min(before, after.due().size()), after.due().size()));
    }

    void onCreated(JobRecord job) {
        JobHeader.Slot slot = job.header().slot();
        if (slot != null && job.header().name().equals(AFTER)) {
            BrokenPromise.require(owed.remove(slot.time()), 3, () -> "no success is owed a run for " + slot);
        } else if (slot != null) {
            // A clock that is wrong for long enough takes a schedule back.
            BrokenPromise.require(
                    slots.add(slot.time()) || world.checker.clockWasShifted(),
                    3,
                    () -> "the slot " + slot + " fired twice");
        }
    }

    void requireAllStarted() {
        BrokenPromise.require(owed.isEmpty(), 7, () -> "no run was started for the successes " + owed);
    }

    void onDeleted(JobRecord job) {
        if (keeps && world.checker.isSound(job.number()) && !world.checker.clockWasShifted()) {
            rowsOwed.add(Kept.HistoryRow.of(job).key().name());
        }
    }

    void onOldFormat() {
        keeps = false;
    }

    void requireHistory() {
        BrokenPromise.require(
                world.store.children(Layout.HISTORY).containsAll(rowsOwed),
                8,
                () -> "the history lacks some of " + rowsOwed);
    }
}
