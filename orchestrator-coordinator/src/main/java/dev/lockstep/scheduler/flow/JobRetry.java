package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.Archive;
import dev.lockstep.job.state.GraphRetryScope;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.Cursor;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.RetryTerms;
import dev.lockstep.job.state.SequenceRetryScope;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.EndedRuns;
import dev.lockstep.scheduler.state.Step;
import java.util.List;
import java.util.stream.Stream;

/** A user's retry: a finished job becomes live again, to run what did not succeed and what depends on it. */
final class JobRetry {
    private static final int DROPPED_AT_ONCE = 500;

    private final RetryTerms terms;
    private final JobRecord record;
    private final Change note;

    JobRetry(Request.Retry request, JobRecord record, Archive archive) {
        this.terms = new RetryTerms(request, record, archive);
        this.record = record;
        this.note = new Change.Note(
                record.id(), request.corrected() == null ? "retrying" : "retrying with a corrected file");
    }

    Step next(long now) {
        return terms.isGraph() ? ofGraph(now) : ofSequence(new SequenceRetryScope(terms), now);
    }

    /** The record notes which runs to drop and to reopen, and {@link GraphFlow} does that a slice at a time. */
    private Step ofGraph(long now) {
        // A job that was set aside may have runs that were never ended. They are among those to drop.
        List<PhaseRun> runs = terms.runs().stream()
                .map(run -> run.stage().ended() ? run : run.endedAs(PhaseRun.Stage.FAILED, now))
                .toList();
        JobRecord revived =
                revived(record.cursor(), runs.stream(), now).withGraph(new GraphRetryScope(terms).graph(now));
        return Step.of(note, new Change.ReviveJob(revived, record.header().bundle(), runs));
    }

    /**
     * Drops the runs that no longer stand, and makes the job live. If there are many, they go a slice at a time, latest
     * first, while the job stays finished and the request stays in the inbox. What is left leads to the same retry.
     */
    private Step ofSequence(SequenceRetryScope scope, long now) {
        List<PhaseRun> obsolete = Lists.reverse(terms.runs()).stream()
                .filter(run -> !scope.isKept(run))
                .toList();
        List<PhaseRun> dropped = obsolete.subList(0, Math.min(obsolete.size(), DROPPED_AT_ONCE));
        Cursor cursor = record.cursor();
        long resultBytes = record.resultBytes();
        for (PhaseRun run : dropped) {
            cursor = cursor.afterAttempts(
                    run.phase(), terms.positionBefore(run), run.backlog().topAttempt());
            resultBytes -= run.counts().storedBytes();
        }
        return PhaseClosing.drop(dropped)
                .plus(
                        dropped.size() < obsolete.size()
                                ? Step.of(new Change.SaveJob(
                                                record.withCursor(cursor).betweenPhases(resultBytes)))
                                        .endingTurn()
                                : goBack(scope, cursor, now));
    }

    private Step goBack(SequenceRetryScope scope, Cursor cursor, long now) {
        List<PhaseRun> kept = terms.runs().stream().filter(scope::isKept).toList();
        PhaseRun incomplete = scope.incomplete();
        int position =
                incomplete == null ? requireNonNull(record.abort()).position() : terms.positionBefore(incomplete);
        int round = incomplete == null ? requireNonNull(record.abort()).round() : incomplete.round();
        Cursor back = cursor.at(position, terms.spec().loopAt(position).isPresent() ? round : 0);
        JobRecord revived = revived(
                incomplete == null ? back : back.approve(), kept.stream().filter(run -> !run.equals(incomplete)), now);
        Step step = Step.of(note, new Change.ReviveJob(revived, record.header().bundle(), kept));
        return incomplete != null && scope.isKept(incomplete)
                ? step.plus(SequenceFlow.open(revived, terms.spec(), new EndedRuns(kept), incomplete, now))
                : step;
    }

    private JobRecord revived(Cursor cursor, Stream<PhaseRun> counted, long now) {
        return new JobRecord(
                terms.header(),
                new JobRecord.Status(StoredJobState.PENDING, now, 0, null),
                cursor,
                null,
                null,
                counted.mapToLong(run -> run.counts().storedBytes()).sum(),
                null,
                record.auditOrNone().withFirstStartedAt(record.firstStartedAt()),
                terms.header().bundle().equals(record.header().bundle()) ? record.overrides() : null,
                null);
    }
}
