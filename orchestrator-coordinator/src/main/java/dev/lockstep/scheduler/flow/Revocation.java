package dev.lockstep.scheduler.flow;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.IndexSet;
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
    private Revocation() {}

    static Step of(Request.Revoke request, JobRecord job, DecisionContext at) {
        List<PhaseRun> runs = at.archive().storedRuns(job.number());
        PhaseRun run = runs.stream()
                .filter(stored ->
                        stored.runId().equals(request.run()) && stored.stage().ended())
                .findFirst()
                .orElse(null);
        List<TaskResult> successes = run == null ? List.of() : revocable(request.tasks(), run, runs, at);
        if (run == null || successes.isEmpty()) {
            return Step.NONE;
        }
        int attempt = run.backlog().topAttempt() + 1;
        TaskCounts counts = run.counts();
        List<TaskResult> failures = new ArrayList<>();
        for (TaskResult success : successes) {
            RunningTask task = new RunningTask(
                    success.outcome().index(), attempt, success.outcome().task().label(), at.now(), null);
            Outcome.Failure failure = new Outcome.Failure(null, request.reason(), null);
            TaskResult lost = new TaskResult(
                    success.worker(), new Outcome(task, Outcome.Kind.LOST, at.now(), failure, null), false);
            failures.add(lost);
            counts = counts.minus(success.outcome()).plus(lost);
        }
        long added = counts.storedBytes() - run.counts().storedBytes();
        return Step.of(
                new Change.Note(
                        run.context().subject(),
                        Text.count(failures.size(), "task") + " must run again: " + request.reason()),
                new Change.RevokeResults(
                        run.withCounts(counts).withBacklog(run.backlog().withTopAttempt(attempt)), failures),
                new Change.SaveJob(job.withResultBytes(job.resultBytes() + added)));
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
                .toList();
    }

    private static Stream<TaskResult> successes(PhaseRun run, int bucket, DecisionContext at) {
        int from = bucket * TaskResult.BUCKET_TASKS;
        return at.results(run.runId(), from, from + TaskResult.BUCKET_TASKS).values().stream()
                .filter(result -> run.stateOf(result) == StoredTaskState.SUCCEEDED);
    }
}
