package dev.lockstep.scheduler.flow;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.Revocations;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Takes back successes whose artifacts are lost. Each task gets a later result that failed, so a retry runs it again as
 * it would any other failure, with all that depends on it.
 */
final class Revocation {
    /** A whole bucket with long labels would not fit in a transaction. A gang's successes must go in one. */
    private static final int TASKS_AT_ONCE = Limits.GANG_MEMBERS;

    private Revocation() {}

    /** Takes back the next of the request's tasks, and ends the turn. There is no step once none is left. */
    static Step next(Request.Revoke request, JobRecord job, DecisionContext at) {
        Revocations revocations = new Revocations(job, at.archive());
        return revocations.runs().stream()
                .filter(run -> run.runId().equals(request.run()) && revocations.applyTo(run))
                .findFirst()
                .map(run -> revoke(
                        revocable(request.tasks(), run, revocations.runs(), at), run, job, request.reason(), at.now()))
                .orElse(Step.NONE);
    }

    private static Step revoke(List<TaskResult> successes, PhaseRun run, JobRecord job, String reason, long now) {
        if (successes.isEmpty()) {
            return Step.NONE;
        }
        int attempt = run.backlog().topAttempt() + 1;
        TaskCounts counts = run.counts();
        List<TaskResult> failures = new ArrayList<>();
        for (TaskResult success : successes) {
            TaskResult failure = inPlaceOf(success, attempt, reason, now);
            failures.add(failure);
            counts = counts.minus(success.outcome()).plus(failure);
        }
        long added = counts.storedBytes() - run.counts().storedBytes();
        return Step.of(
                        Change.Note.of(
                                run.context(), Text.count(failures.size(), "task") + " must run again: " + reason),
                        new Change.RevokeResults(
                                run.withCounts(counts).withBacklog(run.backlog().withTopAttempt(attempt)), failures),
                        new Change.SaveJob(job.withResultBytes(job.resultBytes() + added)))
                .endingTurn();
    }

    private static TaskResult inPlaceOf(TaskResult success, int attempt, String reason, long now) {
        RunningTask was = success.outcome().task();
        RunningTask task = new RunningTask(was.index(), attempt, was.label(), now, null);
        Outcome lost = new Outcome(task, Outcome.Kind.LOST, now, new Outcome.Failure(null, reason, null), null);
        return new TaskResult(success.worker(), lost, false);
    }

    /** A gang's successes go together. A task whose follower has succeeded stays, or that would run a second time. */
    private static List<TaskResult> revocable(IndexSet asked, PhaseRun run, List<PhaseRun> runs, DecisionContext at) {
        if (asked.isEmpty()) {
            return List.of();
        }
        int bucket = asked.first() / TaskResult.BUCKET_TASKS;
        Set<Integer> followed = runs.stream()
                .filter(other -> run.runId().equals(other.context().followed()))
                .flatMap(follower -> successes(follower, bucket, at))
                .map(result -> result.outcome().index())
                .collect(Collectors.toSet());
        return successes(run, bucket, at)
                .filter(result ->
                        run.gang() != null || asked.contains(result.outcome().index()))
                .filter(result -> !followed.contains(result.outcome().index()))
                .limit(TASKS_AT_ONCE)
                .toList();
    }

    private static Stream<TaskResult> successes(PhaseRun run, int bucket, DecisionContext at) {
        int from = bucket * TaskResult.BUCKET_TASKS;
        return at.results(run.runId(), from, from + TaskResult.BUCKET_TASKS).values().stream()
                .filter(result -> run.stateOf(result) == StoredTaskState.SUCCEEDED);
    }
}
