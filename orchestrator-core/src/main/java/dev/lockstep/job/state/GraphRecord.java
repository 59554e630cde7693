package dev.lockstep.job.state;

import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * What a job that is a graph stores beyond its runs, from which {@link GraphState} works out the rest.
 *
 * @param toDrop the runs, by first opening, that a user's retry has discarded and that are still to be deleted
 * @param toReopen the runs, by first opening, that a user's retry adds to, each as soon as its needs are met
 * @param held the positions of the phases that wait at their {@code pause_before}
 * @param approved the positions of the phases that may pass their {@code pause_before} once
 * @param search how far an output has been searched for the line of an {@code if}
 * @param servedAt when any of its phases last got slots; the job that has waited longest goes first
 */
@Withers
public record GraphRecord(
        IndexSet toDrop,
        IndexSet toReopen,
        IndexSet held,
        IndexSet approved,
        @Nullable LineSearch search,
        long servedAt)
        implements GraphRecordBuilder.With {
    public static GraphRecord startingAt(long now) {
        return new GraphRecord(IndexSet.EMPTY, IndexSet.EMPTY, IndexSet.EMPTY, IndexSet.EMPTY, null, now);
    }

    /** The phase at {@code position} has not found its line in the buckets of results below {@code bucket}. */
    public record LineSearch(int position, int bucket) {}
}
