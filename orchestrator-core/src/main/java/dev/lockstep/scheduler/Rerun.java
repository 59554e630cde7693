package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.Archive;
import dev.lockstep.job.FanOut;
import dev.lockstep.job.JobHeader;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobRecord.Cursor;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.JobState;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.Request;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A user's retry: a finished job goes back to its first phase with tasks that did not succeed. */
final class Rerun {
    private final Request.Retry request;
    private final JobRecord record;
    private final JobSpec before;
    private final JobHeader.Bundle bundle;
    private final JobSpec spec;
    private final List<PhaseRun> ended;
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
        this.incomplete = ended.stream()
                .filter(run ->
                        run.stage() != PhaseRun.Stage.SUCCEEDED || run.tally().failed() > 0)
                .filter(run -> !run.context().followsSetback() && isOfLastRound(run))
                .findFirst()
                .orElse(null);
    }

    /** An earlier round cannot be reopened: the outputs that it read are no longer kept. */
    private boolean isOfLastRound(PhaseRun run) {
        return before.loopAt(before.positionOf(run.phase())).stream()
                .allMatch(loop -> ended.stream()
                        .noneMatch(other ->
                                other.round() > run.round() && loop.contains(before.positionOf(other.phase()))));
    }

    /** Whether a run's results stand, wholly or in part. */
    private boolean isKept(PhaseRun run) {
        if (incomplete == null) {
            return !run.context().followsSetback();
        }
        return run.equals(incomplete)
                ? run.tally().succeeded() > 0 || hasSameTasks(run)
                : run.run().run() < incomplete.run().run();
    }

    private boolean hasSameTasks(PhaseRun run) {
        int position = before.positionOf(run.phase());
        if (spec.positionOf(run.phase()) != position) {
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
            if (restarts && before.phase(run.phase()).failure().atMostOnce() && !request.force()) {
                return Optional.of("phase " + run.phase()
                        + " has on_lost: fail, so it runs at most once; use --force to run it again");
            }
        }
        return Optional.empty();
    }

    void start(Plan plan) {
        List<PhaseRun> dropped = ended.stream().filter(run -> !isKept(run)).toList();
        Map<String, Integer> firstAttempts = new TreeMap<>(record.cursor().firstAttempts());
        dropped.forEach(run -> firstAttempts.merge(run.phase(), run.backlog().topAttempt() + 1, Math::max));
        int position = incomplete == null
                ? requireNonNull(record.setback()).position()
                : before.positionOf(incomplete.phase());
        int round = incomplete == null ? requireNonNull(record.setback()).round() : incomplete.round();
        JobRecord revived = new JobRecord(
                record.header().withBundle(bundle),
                new JobRecord.Status(JobState.PENDING, plan.now(), 0, null),
                new Cursor(
                        position,
                        spec.loopAt(position).isPresent() ? round : 0,
                        incomplete != null,
                        record.cursor().openings(),
                        firstAttempts),
                null,
                null,
                ended.stream()
                        .filter(run -> isKept(run) && !run.equals(incomplete))
                        .mapToLong(run -> run.tally().storedBytes())
                        .sum());
        plan.note(record.id(), request.corrected() == null ? "retrying" : "retrying with a corrected file");
        plan.add(new Change.ReviveJob(revived, record.header().bundle(), spec, ended));
        dropped.forEach(run -> plan.add(new Change.DropRun(run.run())));
        if (incomplete != null && isKept(incomplete)) {
            PhaseFlow.open(plan.state().liveJob(record.number()), incomplete, plan);
        }
    }
}
