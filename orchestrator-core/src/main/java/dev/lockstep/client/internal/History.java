package dev.lockstep.client.internal;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.lockstep.client.JobState;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobTotals;
import dev.lockstep.job.state.Kept;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.KeptStore;
import dev.lockstep.store.tree.Tree;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The jobs that have ended lately, whether or not they are still stored. */
public record History(Tree tree) {
    /**
     * A job that has ended. Its counts are of tasks, and null if they are not known.
     *
     * @param scheduledAt the slot that it ran for
     */
    public record EndedJob(
            String id,
            String name,
            JobState state,
            Instant submittedAt,
            @Nullable Instant startedAt,
            @Nullable Instant endedAt,
            @Nullable String submittedBy,
            @Nullable String scheduledAt,
            @Nullable String reason,
            @Nullable Long succeeded,
            @Nullable Long failed,
            @Nullable Long cancelled,
            @Nullable Long skipped,
            boolean retried,
            boolean deleted) {}

    /** The last to end first; with a name or an id, only the jobs that have it. */
    public Stream<EndedJob> rows(@Nullable String name) {
        tree.sync();
        long earliest = System.currentTimeMillis() - Kept.JOBS_KEPT_FOR.toMillis();
        // The jobs are read first, so one that is deleted meanwhile is seen twice rather than missed.
        Map<Long, Kept.HistoryRow> stored = new Jobs(tree)
                .newestFirst()
                .filter(job -> job.state().finished()
                        && !job.isStandIn()
                        && (name == null
                                || job.header().name().equals(name)
                                || job.id().equals(name)))
                .collect(Collectors.toMap(JobRecord::number, Kept.HistoryRow::of));
        Comparator<Kept.HistoryRow> newestFirst =
                Comparator.comparing((Kept.HistoryRow row) -> row.key().name()).reversed();
        Iterator<Kept.HistoryRow> gone = deleted()
                .filter(row -> row.endedAt() >= earliest
                        && !stored.containsKey(row.number())
                        && (name == null || row.name().equals(name) || row.id().equals(name)))
                .iterator();
        Iterator<Kept.HistoryRow> kept =
                stored.values().stream().sorted(newestFirst).iterator();
        return Streams.stream(Iterators.mergeSorted(List.of(kept, gone), newestFirst))
                .map(row -> view(row, !stored.containsKey(row.number())));
    }

    /** The last to end first. */
    Stream<Kept.HistoryRow> deleted() {
        KeptStore store = new KeptStore(tree);
        return store.read(Kept.Kind.HISTORY, Lists.reverse(store.names(Kept.Kind.HISTORY)), Kept.HistoryRow.class);
    }

    private EndedJob view(Kept.HistoryRow row, boolean deleted) {
        Optional<JobTotals> totals =
                Optional.ofNullable(row.totals()).or(() -> deleted ? Optional.empty() : countedNow(row.number()));
        return new EndedJob(
                row.id(),
                row.name(),
                JobState.valueOf(row.state().name()),
                Instant.ofEpochMilli(row.submittedAt()),
                Views.time(row.startedAt()),
                Views.time(row.endedAt()),
                row.submittedBy(),
                row.slot(),
                row.reason(),
                totals.map(JobTotals::succeeded).orElse(null),
                totals.map(JobTotals::failed).orElse(null),
                totals.map(JobTotals::cancelled).orElse(null),
                totals.map(JobTotals::skipped).orElse(null),
                row.retried(),
                deleted);
    }

    /** For a job that a coordinator of format 1 has ended. */
    private Optional<JobTotals> countedNow(long job) {
        try {
            return Optional.of(JobTotals.of(new Jobs(tree).endedRuns(job)));
        } catch (UncheckedIOException damaged) {
            return Optional.empty();
        }
    }
}
