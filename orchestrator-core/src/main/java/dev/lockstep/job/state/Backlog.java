package dev.lockstep.job.state;

import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Since;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of a phase that no worker has. A task is always in exactly one place: here, in an {@link Offer}, in a
 * {@link Report} or among the results. Transactions only move it, so it can be neither lost nor doubled.
 *
 * @param batches lowest index first
 * @param queued the tasks from this index on are not in any batch yet
 * @param out how many tasks are in offers and reports
 * @param offers how many offers were made, which numbers them
 * @param firstAttempt the attempt that tasks start with; earlier ones were set aside by a restart
 * @param topAttempt the highest attempt that was offered
 * @param roster with {@code each_worker}, the worker of each task
 * @param lines how far the output has been counted, where tasks run on the worker that wrote their item
 */
public record Backlog(
        List<Batch> batches,
        int queued,
        int out,
        int offers,
        int firstAttempt,
        int topAttempt,
        List<String> roster,
        @Since(2) @Nullable LineCount lines) {

    /** The first so many tasks of an earlier phase wrote so many lines. */
    public record LineCount(int tasks, int lines) {}

    public static Backlog startingAt(int firstAttempt) {
        return new Backlog(List.of(), 0, 0, 0, firstAttempt, firstAttempt - 1, List.of(), null);
    }

    /** How many ranges it takes to store. */
    public int ranges() {
        return batches.stream().mapToInt(batch -> batch.tasks().ranges()).sum();
    }

    /** Adds tasks for the first time, having looked at all indices below {@code upTo}. */
    public Backlog enqueue(List<Batch> fresh, int upTo) {
        return new Backlog(merged(fresh), upTo, out, offers, firstAttempt, topAttempt, roster, lines);
    }

    /** Moves some of a batch's tasks into an offer. */
    public Backlog offer(Batch taken) {
        List<Batch> left = new ArrayList<>();
        for (Batch batch : batches) {
            boolean source = batch.tasks().contains(taken.tasks().first());
            Batch rest = source ? batch.with(batch.tasks().minus(taken.tasks())) : batch;
            if (!rest.tasks().isEmpty()) {
                left.add(rest);
            }
        }
        int top = Math.max(topAttempt, taken.tries().attempt());
        return new Backlog(left, queued, out + taken.tasks().size(), offers + 1, firstAttempt, top, roster, lines);
    }

    /** Notes that {@code count} tasks came back from workers, of which those in {@code again} must still run. */
    public Backlog receive(int count, List<Batch> again) {
        return new Backlog(merged(again), queued, out - count, offers, firstAttempt, topAttempt, roster, lines);
    }

    /** Starts over with no task queued and none out. */
    public Backlog restartAt(int attempt) {
        return new Backlog(List.of(), 0, 0, offers, attempt, topAttempt, roster, null);
    }

    public Backlog withLines(@Nullable LineCount counted) {
        return new Backlog(batches, queued, out, offers, firstAttempt, topAttempt, roster, counted);
    }

    Backlog withRoster(List<String> workers) {
        return new Backlog(batches, queued, out, offers, firstAttempt, topAttempt, workers, lines);
    }

    Backlog emptied() {
        return new Backlog(List.of(), queued, out, offers, firstAttempt, topAttempt, roster, lines);
    }

    private List<Batch> merged(List<Batch> added) {
        if (added.isEmpty()) {
            return batches;
        }
        Map<Batch, IndexSet> byTerms = new LinkedHashMap<>();
        Stream.concat(batches.stream(), added.stream())
                .filter(batch -> !batch.tasks().isEmpty())
                .forEach(batch -> byTerms.merge(batch.terms(), batch.tasks(), IndexSet::plus));
        return byTerms.entrySet().stream()
                .map(entry -> entry.getKey().with(entry.getValue()))
                .sorted(Comparator.comparingInt(batch -> batch.tasks().first()))
                .toList();
    }
}
