package dev.lockstep.simulation;

import static dev.lockstep.simulation.BrokenPromise.require;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.state.ArtifactTotals;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.simulation.SimulatedHost.Process;
import dev.lockstep.store.Results;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Checks what the scheduler makes of artifacts: their sums, the tasks of {@code each_file_from}, and revocations. */
final class ArtifactChecker {
    private final StoredRuns runs;
    private final Results results;

    /** The openings that have had successes taken back. A retry gives their runs new ones, or drops them. */
    private final Set<PhaseId> revoked = new HashSet<>();

    ArtifactChecker(StoredRuns runs, Results results) {
        this.runs = runs;
        this.results = results;
    }

    void onStarted(Process process, PhaseSpec spec) {
        PhaseContext phase = process.phase;
        sourcesOf(phase)
                .forEach(source -> require(
                        phase.followsAbort() || !revoked.contains(source.id()),
                        2,
                        () -> process.id + " reads " + source.id() + ", whose revoked tasks have not run again"));
        if (spec.fanOut() instanceof FanOut.FilesFrom from
                && from.phase().equals(spec.placement().sameWorkerAs())) {
            String maker = makersOfFiles(phase, from)
                    .get(process.id.index() / spec.matrix().size());
            require(maker.equals(process.worker.name()), 6, () -> process.id + " has its file on " + maker);
        }
    }

    void onOpened(PhaseRun run, PhaseSpec spec) {
        if (spec.fanOut() instanceof FanOut.FilesFrom from) {
            int files = makersOfFiles(run.context(), from).size();
            require(
                    run.total() == files * spec.matrix().size(),
                    3,
                    () -> run.id() + " has " + run.total() + " tasks for " + files + " files");
        }
    }

    /** For each file of the phase's source, the worker that made it. */
    private List<String> makersOfFiles(PhaseContext phase, FanOut.FilesFrom from) {
        return runs.latest(phase.id().job(), from.phase()).stream()
                .flatMap(this::successes)
                .filter(result -> result.outcome().artifacts() != null)
                .flatMap(result ->
                        Collections.nCopies(result.outcome().artifacts().files(), result.worker()).stream())
                .toList();
    }

    /** Each attempt makes other artifacts, so those of one that was not accepted would show in the sums. */
    void onClosed(PhaseRun run, List<TaskResult> successes) {
        long files = 0;
        long bytes = 0;
        for (TaskResult success : successes) {
            FileSet made =
                    JobGenerator.artifacts(run.context(), success.outcome().task(), success.worker());
            require(
                    Objects.equals(success.outcome().artifacts(), made),
                    3,
                    () -> run.id() + " has the wrong artifacts in " + success);
            files += made == null ? 0 : made.files();
            bytes += made == null ? 0 : made.bytes();
        }
        ArtifactTotals totals = run.counts().artifactsOrNone();
        require(
                totals.files() == files && totals.bytes() == bytes,
                3,
                () -> run.id() + " miscounts its artifacts: " + totals + " for " + successes);
    }

    /** Returns the tasks whose successes are now taken back. */
    List<Integer> onRevoked(PhaseRun run) {
        revoked.add(run.id());
        List<Integer> tasks = results.latest(run.runId(), 0)
                .map(TaskResult::outcome)
                .filter(outcome ->
                        outcome.failure() != null && outcome.failure().reason().equals(Revoker.REASON))
                .map(Outcome::index)
                .toList();
        runs.of(run.id().job()).stream()
                .filter(other -> run.runId().equals(other.context().followed()))
                .forEach(follower -> require(
                        successes(follower)
                                .noneMatch(result ->
                                        tasks.contains(result.outcome().index())),
                        2,
                        () -> follower.id() + " keeps a success whose partner's was revoked"));
        return tasks;
    }

    /** Once a job has ended by itself, what was revoked has run again, and nothing is older than what it came after. */
    void onFinished(JobRecord job) {
        for (PhaseRun run : runs.of(job.number())) {
            require(!revoked.contains(run.id()), 7, () -> "the revoked tasks of " + run.id() + " did not run again");
            int first = run.runId().firstOpening();
            Stream<PhaseRun> before = job.graph() != null
                    ? sourcesOf(run.context())
                    : runs.of(job.number()).stream()
                            .filter(other -> other.runId().firstOpening() < first);
            before.forEach(earlier ->
                    require(earlier.id().opening() < first, 2, () -> run.id() + " is older than " + earlier.id()));
        }
    }

    private Stream<PhaseRun> sourcesOf(PhaseContext phase) {
        return phase.sources().values().stream().flatMap(source -> runs.get(source).stream());
    }

    private Stream<TaskResult> successes(PhaseRun run) {
        return results.latest(run.runId(), 0).filter(result -> run.stateOf(result) == StoredTaskState.SUCCEEDED);
    }
}
