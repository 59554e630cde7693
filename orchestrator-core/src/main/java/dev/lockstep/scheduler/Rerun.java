package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.lockstep.job.Archive;
import dev.lockstep.job.FanOut;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobRecord.Cursor;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.Loop;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.Request;
import dev.lockstep.job.StoredJobState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A user's retry: a finished job goes back to its first phase with tasks that did not succeed. */
final class Rerun {
    private static final int DROPPED_AT_ONCE = 500;

    private final Request.Retry request;
    private final JobRecord record;
    private final JobSpec before;
    private final JobHeader.Bundle bundle;
    private final JobSpec spec;
    private final List<PhaseRun> ended;
    private final Map<String, Integer> positionsBefore = new HashMap<>();
    private final Map<Loop, Integer> lastRounds = new HashMap<>();
    /** The phase to go back to, or null if the job was set back between two. */
    private final @Nullable PhaseRun incomplete;

    Rerun(Request.Retry request, JobRecord record, Archive archive) {
        this.request = request;
        this.record = record;
        this.before = archive.spec(record.header().bundle());
        this.bundle =
                Objects.requireNonNullElse(request.corrected(), record.header().bundle());
        this.spec = archive.spec(bundle);
        this.ended = archive.endedRuns(record.number());
        before.phases().forEach(phase -> positionsBefore.put(phase.name(), positionsBefore.size()));
        ended.forEach(run -> loopOf(run).ifPresent(loop -> lastRounds.merge(loop, run.round(), Math::max)));
        this.incomplete = ended.stream()
                .filter(run ->
                        run.stage() != PhaseRun.Stage.SUCCEEDED || run.tally().failed() > 0)
                .filter(run -> !run.context().followsAbort() && isOfLastRound(run))
                .findFirst()
                .orElse(null);
    }

    /** An earlier round cannot be reopened: the outputs that it read are no longer kept. */
    private boolean isOfLastRound(PhaseRun run) {
        return loopOf(run).map(lastRounds::get).orElse(0) <= run.round();
    }

    private Optional<Loop> loopOf(PhaseRun run) {
        return before.loopAt(positionsBefore.getOrDefault(run.phase(), -1));
    }

    /** Whether a run's results stand, wholly or in part. */
    private boolean isKept(PhaseRun run) {
        if (incomplete == null) {
            return !run.context().followsAbort();
        }
        return run.equals(incomplete)
                ? run.tally().succeeded() > 0 || hasSameTasks(run)
                : run.run().run() < incomplete.run().run();
    }

    private boolean hasSameTasks(PhaseRun run) {
        int position = positionsBefore.getOrDefault(run.phase(), Integer.MAX_VALUE);
        if (position >= spec.phases().size()
                || !spec.phases().get(position).name().equals(run.phase())) {
            return false;
        }
        PhaseSpec was = before.phases().get(position);
        PhaseSpec is = spec.phases().get(position);
        return identity(was.fanOut()).equals(identity(is.fanOut()))
                && was.matrix().equals(is.matrix())
                && was.placement().gang() == is.placement().gang()
                && (run.total() > 0 || run.stage() == PhaseRun.Stage.SUCCEEDED);
    }

    /** Named tasks are the same tasks when their commands have been corrected. */
    private static Object identity(FanOut fanOut) {
        return fanOut instanceof FanOut.Tasks named
                ? named.tasks().stream().map(FanOut.NamedTask::name).toList()
                : fanOut;
    }

    Optional<String> refusal() {
        if (incomplete == null && record.setback() == null) {
            return Optional.of("job " + record.id() + " has nothing to retry: every task succeeded");
        }
        for (PhaseRun run : ended) {
            if (isKept(run) && !hasSameTasks(run)) {
                return Optional.of(
                        "phase " + run.phase() + " has finished work, so the corrected file must keep its place and its"
                                + " fan-out; to change those, start a new job");
            }
            boolean restarts = run.equals(incomplete)
                    ? run.tally().mishaps() + run.tally().stopped() > 0
                    : !isKept(run) && run.backlog().offers() > 0;
            if (restarts
                    && before.phases()
                            .get(requireNonNull(positionsBefore.get(run.phase())))
                            .failure()
                            .atMostOnce()
                    && !request.force()) {
                return Optional.of("phase " + run.phase()
                        + " has on_lost: fail, so it runs at most once; use --force to run it again");
            }
        }
        return Optional.empty();
    }

    /**
     * Drops the runs that no longer stand, and makes the job live. If there are many, they go a slice at a time, latest
     * first, while the job stays finished and the request stays in the inbox. What is left leads to the same retry.
     */
    Step next(long now) {
        List<PhaseRun> doomed =
                Lists.reverse(ended).stream().filter(run -> !isKept(run)).toList();
        List<PhaseRun> dropped = doomed.subList(0, Math.min(doomed.size(), DROPPED_AT_ONCE));
        Cursor cursor = record.cursor();
        long resultBytes = record.resultBytes();
        List<Change> drops = new ArrayList<>();
        for (PhaseRun run : dropped) {
            cursor = cursor.afterAttempts(
                    run.phase(),
                    positionsBefore.getOrDefault(run.phase(), 0),
                    run.backlog().topAttempt());
            resultBytes -= run.tally().storedBytes();
            drops.add(new Change.DropRun(run.run()));
        }
        if (dropped.size() < doomed.size()) {
            return Step.of(drops)
                    .plus(new Change.SaveJob(record.with(cursor).betweenPhases(resultBytes)))
                    .endingTurn();
        }
        return Step.of(drops).plus(revive(cursor, now));
    }

    private Step revive(Cursor cursor, long now) {
        List<PhaseRun> kept = ended.stream().filter(this::isKept).toList();
        int position = incomplete == null
                ? requireNonNull(record.setback()).position()
                : before.positionOf(incomplete.phase());
        int round = incomplete == null ? requireNonNull(record.setback()).round() : incomplete.round();
        Cursor back = cursor.at(position, spec.loopAt(position).isPresent() ? round : 0);
        JobRecord revived = new JobRecord(
                record.header().withBundle(bundle),
                new JobRecord.Status(StoredJobState.PENDING, now, 0, null),
                incomplete == null ? back : back.approve(),
                null,
                null,
                kept.stream()
                        .filter(run -> !run.equals(incomplete))
                        .mapToLong(run -> run.tally().storedBytes())
                        .sum());
        Step step = Step.of(
                new Change.Note(
                        record.id(), request.corrected() == null ? "retrying" : "retrying with a corrected file"),
                new Change.ReviveJob(revived, record.header().bundle(), kept));
        return incomplete != null && isKept(incomplete)
                ? step.plus(PhaseOpening.open(revived, spec, new EndedRuns(kept), incomplete, now))
                : step;
    }
}
