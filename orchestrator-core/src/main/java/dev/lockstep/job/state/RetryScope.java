package dev.lockstep.job.state;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a user's retry of a finished job keeps, where the job goes on, and whether the retry is allowed. */
public final class RetryScope {
    private final Request.Retry request;
    private final JobRecord record;
    private final JobSpec before;
    private final JobHeader.Bundle bundle;
    private final JobSpec spec;
    private final List<PhaseRun> ended;
    private final Map<String, Integer> positionsBefore = new HashMap<>();
    private final Map<Loop, Integer> lastRounds = new HashMap<>();
    private final @Nullable PhaseRun incomplete;

    public RetryScope(Request.Retry request, JobRecord record, Archive archive) {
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
                        run.stage() != PhaseRun.Stage.SUCCEEDED || run.counts().failed() > 0)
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
    public boolean isKept(PhaseRun run) {
        if (incomplete == null) {
            return !run.context().followsAbort();
        }
        return run.equals(incomplete)
                ? run.counts().succeeded() > 0 || hasSameTasks(run)
                : run.runId().firstOpening() < incomplete.runId().firstOpening();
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
        if (incomplete == null && record.abort() == null) {
            return Optional.of("job " + record.id() + " has nothing to retry: every task succeeded");
        }
        for (PhaseRun run : ended) {
            if (isKept(run) && !hasSameTasks(run)) {
                return Optional.of(
                        "phase " + run.phase() + " has finished work, so the corrected file must keep its place and its"
                                + " fan-out; to change those, start a new job");
            }
            boolean restarts = run.equals(incomplete)
                    ? run.counts().unsuccessful() + run.counts().stopped() > 0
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

    /** The job's file from now on. */
    public JobHeader.Bundle bundle() {
        return bundle;
    }

    /** The job's ended phases, oldest first. */
    public List<PhaseRun> ended() {
        return ended;
    }

    /** The phase to go back to, or null if the job was aborted between two. */
    public @Nullable PhaseRun incomplete() {
        return incomplete;
    }

    /** The place of a run's phase in the file that it ran under. */
    public int positionOf(PhaseRun run) {
        return positionsBefore.getOrDefault(run.phase(), 0);
    }
}
