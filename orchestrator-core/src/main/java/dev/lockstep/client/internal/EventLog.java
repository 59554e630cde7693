package dev.lockstep.client.internal;

import dev.lockstep.events.EventReader;
import dev.lockstep.events.EventSource;
import dev.lockstep.job.state.Kept;
import dev.lockstep.logs.LogAccess;
import dev.lockstep.spec.TimeSpan;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.tree.Tree;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The coordinator's log, for the whole cluster or for a job that may have been deleted. */
public record EventLog(Tree tree, LogAccess access) {
    /**
     * Reads it, and returns whether nothing was missing.
     *
     * @param since as users type it
     * @param canGoOn when following: false once no more can come, whatever the job's state
     */
    public boolean read(
            @Nullable String job,
            @Nullable String since,
            boolean follow,
            BooleanSupplier canGoOn,
            EventReader.Sink sink)
            throws IOException, InterruptedException {
        long earliest = since == null
                ? 0
                : TimeSpan.parse("since", since, ZoneId.systemDefault(), Instant.now())
                        .first()
                        .toEpochMilli();
        Kept.HistoryRow row = job == null ? null : find(job);
        EventReader.Selection wanted =
                row == null ? new EventReader.Selection(null, earliest, earliest, Long.MAX_VALUE) : of(row, earliest);
        EventReader reader = new EventReader(tree, EventSource.of(tree, access), wanted, sink);
        return follow
                ? reader.follow(() -> !canGoOn.getAsBoolean() || (row != null && hasEnded(row.number())))
                : reader.read();
    }

    private static EventReader.Selection of(Kept.HistoryRow job, long earliest) {
        long from = Math.max(
                earliest, job.startedAt() == 0 ? job.submittedAt() : Math.min(job.startedAt(), job.submittedAt()));
        // An id that a user chose may have belonged to a job that was deleted.
        boolean unique = job.id().equals(job.name() + "-" + job.number());
        return new EventReader.Selection(
                job.id(), unique ? earliest : from, from, job.endedAt() == 0 ? Long.MAX_VALUE : job.endedAt());
    }

    private boolean hasEnded(long job) {
        return new Jobs(tree).read(job).map(record -> record.state().finished()).orElse(true);
    }

    private Kept.HistoryRow find(String job) {
        try {
            return Kept.HistoryRow.of(JobLookup.find(tree, job));
        } catch (NoSuchJobException e) {
            return new History(tree)
                    .deleted()
                    .filter(row -> row.id().equals(job) || row.name().equals(job))
                    .findFirst()
                    .orElseThrow(() -> e);
        }
    }
}
