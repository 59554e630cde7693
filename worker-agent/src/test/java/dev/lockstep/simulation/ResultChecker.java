package dev.lockstep.simulation;

import static dev.lockstep.simulation.BrokenPromise.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.store.Results;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;

/** Compares an ended run's counts and output with its stored results, and those with what workers reported. */
final class ResultChecker {
    private final Results results;
    private final ArtifactChecker artifacts;

    /** The tasks outside gangs whose success a worker has stored, and no user has revoked. */
    private final SetMultimap<RunId, Integer> reported = HashMultimap.create();

    ResultChecker(Results results, ArtifactChecker artifacts) {
        this.results = results;
        this.artifacts = artifacts;
    }

    boolean hasSuccess(RunId run, int index) {
        return reported.containsEntry(run, index);
    }

    /** Tells whether the task had none yet. */
    boolean addSuccess(RunId run, int index) {
        return reported.put(run, index);
    }

    void removeSuccess(RunId run, int index) {
        reported.remove(run, index);
    }

    /** A job that is not {@code sound} may have lost results to a fault. */
    void check(PhaseRun phase, boolean sound) {
        List<TaskResult> latest = results.latest(phase.runId(), 0).toList();
        List<TaskResult> successes = latest.stream()
                .filter(result -> phase.stateOf(result) == StoredTaskState.SUCCEEDED)
                .toList();
        long failures = latest.stream()
                .filter(result -> phase.stateOf(result) == StoredTaskState.FAILED)
                .count();
        require(
                successes.size() == phase.counts().succeeded()
                        && failures == phase.counts().failed(),
                3,
                () -> phase + " miscounts " + latest);
        require(
                phase.stage() != PhaseRun.Stage.SUCCEEDED
                        || phase.context().followed() != null
                        || successes.size() + failures == phase.total(),
                2,
                () -> phase.id() + " passed with tasks undone");
        require(
                phase.gang() == null
                        || successes.stream()
                                        .map(result -> result.outcome().task().attempt())
                                        .distinct()
                                        .count()
                                <= 1,
                3,
                () -> "a gang mixes attempts");
        int stored = reported.get(phase.runId()).size();
        require(
                phase.gang() != null || stored == successes.size() || !sound,
                3,
                () -> phase.id() + " has dropped a stored success");
        artifacts.onClosed(phase, successes);
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        try {
            results.writeOutput(phase, output);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String expected = successes.stream()
                .map(result ->
                        JobGenerator.output(phase.context(), result.outcome().index()))
                .collect(Collectors.joining());
        require(output.toString(UTF_8).equals(expected), 3, () -> phase.id() + " has the wrong output");
    }
}
