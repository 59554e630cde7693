package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.Cursor;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.RetryScope;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.EndedRuns;
import dev.lockstep.scheduler.state.Step;
import java.util.ArrayList;
import java.util.List;

/** A user's retry: a finished job goes back to its first phase with tasks that did not succeed. */
final class Rerun {
    private static final int DROPPED_AT_ONCE = 500;

    private final Request.Retry request;
    private final JobRecord record;
    private final RetryScope scope;
    private final JobSpec spec;

    Rerun(Request.Retry request, JobRecord record, Archive archive) {
        this.request = request;
        this.record = record;
        this.scope = new RetryScope(request, record, archive);
        this.spec = archive.spec(scope.bundle());
    }

    /**
     * Drops the runs that no longer stand, and makes the job live. If there are many, they go a slice at a time, latest
     * first, while the job stays finished and the request stays in the inbox. What is left leads to the same retry.
     */
    Step next(long now) {
        List<PhaseRun> doomed = Lists.reverse(scope.ended()).stream()
                .filter(run -> !scope.isKept(run))
                .toList();
        List<PhaseRun> dropped = doomed.subList(0, Math.min(doomed.size(), DROPPED_AT_ONCE));
        Cursor cursor = record.cursor();
        long resultBytes = record.resultBytes();
        List<Change> drops = new ArrayList<>();
        for (PhaseRun run : dropped) {
            cursor = cursor.afterAttempts(
                    run.phase(), scope.positionOf(run), run.backlog().topAttempt());
            resultBytes -= run.counts().storedBytes();
            drops.add(new Change.DropRun(run.runId()));
        }
        if (dropped.size() < doomed.size()) {
            return Step.of(drops)
                    .plus(new Change.SaveJob(record.withCursor(cursor).betweenPhases(resultBytes)))
                    .endingTurn();
        }
        return Step.of(drops).plus(revive(cursor, now));
    }

    private Step revive(Cursor cursor, long now) {
        List<PhaseRun> kept = scope.ended().stream().filter(scope::isKept).toList();
        PhaseRun incomplete = scope.incomplete();
        int position = incomplete == null ? requireNonNull(record.abort()).position() : scope.positionOf(incomplete);
        int round = incomplete == null ? requireNonNull(record.abort()).round() : incomplete.round();
        Cursor back = cursor.at(position, spec.loopAt(position).isPresent() ? round : 0);
        JobRecord revived = new JobRecord(
                record.header().withBundle(scope.bundle()),
                new JobRecord.Status(StoredJobState.PENDING, now, 0, null),
                incomplete == null ? back : back.approve(),
                null,
                null,
                kept.stream()
                        .filter(run -> !run.equals(incomplete))
                        .mapToLong(run -> run.counts().storedBytes())
                        .sum(),
                null);
        Step step = Step.of(
                new Change.Note(
                        record.id(), request.corrected() == null ? "retrying" : "retrying with a corrected file"),
                new Change.ReviveJob(revived, record.header().bundle(), kept));
        return incomplete != null && scope.isKept(incomplete)
                ? step.plus(PhaseOpening.open(revived, spec, new EndedRuns(kept), incomplete, now))
                : step;
    }
}
