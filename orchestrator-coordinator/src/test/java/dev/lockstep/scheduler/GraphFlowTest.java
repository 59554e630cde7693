package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.value.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GraphFlowTest {
    private static final String DIAMOND =
            "{name: a, run: x}, {name: b, needs: [a], run: x}, {name: c, needs: [a], run: x}, {name: d, run: x}";

    private final SchedulerFixture cluster = new SchedulerFixture();

    @BeforeEach
    void joinWorker() {
        cluster.join("w", 4);
    }

    @Test
    void branchesRunSideBySideAndAPhaseWithoutNeedsWaitsForAll() {
        long job = cluster.submit(DIAMOND);
        assertThat(cluster.notes).contains("job-1 d waits for a, b, c");
        cluster.succeed(job, "a0");
        assertThat(cluster.tasks(job)).containsExactly("b0", "c0");
        cluster.succeed(job, "c0");
        assertThat(cluster.tasks(job)).containsExactly("b0");
        assertThat(cluster.succeedToEnd(job)).containsExactly("b0", "d0");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void aFailureSkipsOnlyWhatDependsOnIt() {
        long job = cluster.submit(
                "{name: a, run: x}, {name: b, needs: [], run: x}, {name: c, needs: [a], run: x}, {name: d, needs: [b], run: x},"
                        + " {name: e, needs: [a], when: failure, run: x}, {name: f, needs: [b], when: failure, run: x}, {name: g, when: always, run: x}");
        cluster.fail(job, "a0");

        assertThat(cluster.succeedToEnd(job)).containsExactly("b0", "d0", "e0", "g0");
        assertThat(cluster.run(job, "c").halt().reason()).isEqualTo("a failed");
        assertThat(cluster.run(job, "d").context().jobState()).isEqualTo("running");
        assertThat(cluster.run(job, "g").context().jobState()).isEqualTo("failed");
        assertThat(cluster.job(job).abort().failure()).isEqualTo("phase a failed: 1 task failed");
    }

    @Test
    void aConditionSkipsItsPhaseAndHoldsNothingBack() {
        long job = cluster.submit(
                "{name: a, run: x}, {name: b, if: a, run: x}, {name: c, if: {a: go}, run: x}, {name: d, if: {a: g}, run: x},"
                        + " {name: e, if: b, run: x}, {name: f, inputs: [d], run: x}, {name: g, follows: d, run: x}");
        cluster.end(job, "a0", Outcome.Kind.SUCCEEDED, "stop\ngo\n");

        assertThat(cluster.succeedToEnd(job)).containsExactly("b0", "c0", "f0");
        assertThat(cluster.notes)
                .contains(
                        "job-1 d skipped: the output of a has no line g",
                        "job-1 e skipped: the output of b is blank",
                        "job-1 g skipped: it follows d, which was skipped");
        assertThat(cluster.run(job, "f").context().sources()).isEmpty();
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    @Test
    void aLineIsFoundInAnyBucket() {
        int last = TaskResult.BUCKET_TASKS;
        long job = cluster.submit("{name: a, count: " + (last + 1) + ", run: x}, {name: b, if: {a: go}, run: x}");
        assertThat(cluster.endQuickly(
                        job, (phase, index) -> cluster.outcome(index, true, index == last ? "go" : "stop")))
                .containsEntry("b", 1);
    }

    @Test
    void aLoopRunsBesideAnotherBranchAndItsRoundsDoNotOverlap() {
        long job = cluster.submit(
                "{name: z, run: x}, {name: l, needs: [], repeat: 2, phases: [{name: a, run: x}, {name: b, needs: [], run: x}]}");
        assertThat(cluster.tasks(job)).containsExactly("a0", "b0", "z0");
        cluster.succeed(job, "a0");
        assertThat(cluster.tasks(job)).containsExactly("b0", "z0");
        assertThat(cluster.succeedToEnd(job)).containsExactly("b0", "a0", "b0", "z0");
    }

    @Test
    void aPhaseReadsTheRoundBeforeOfALaterPhaseThatHasOvertakenIt() {
        long job = cluster.submit(
                "{name: l, repeat: 2, phases: [{name: a, run: x}, {name: b, inputs: [c], run: x}, {name: c, needs: [], run: x}]}");
        cluster.succeed(job, "c0", "a0");
        assertThat(cluster.run(job, "b").context().sources()).isEmpty();
        RunId firstRound = cluster.run(job, "c").runId();
        cluster.succeed(job, "b0", "c0", "a0");
        assertThat(cluster.run(job, "b").context().sources()).containsEntry("c", firstRound);
    }

    @Test
    void pauseBeforeHoldsOnlyItsPhase() {
        long job = cluster.submit(
                "{name: a, pause_before: true, run: x}, {name: b, needs: [], count: 2, parallel: 1, run: x}");
        assertThat(cluster.waitingFor(job)).isEqualTo("paused before phase a; continue with: lockstep resume job-1");

        cluster.ask(new Request.Pause(job));
        cluster.ask(new Request.Resume(job));
        assertThat(cluster.succeedToEnd(job))
                .as("ending a pause approves nothing")
                .containsExactly("b0", "b1");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.PAUSED);

        cluster.ask(new Request.Resume(job));
        assertThat(cluster.succeedToEnd(job)).containsExactly("a0");
    }

    @Test
    void aCancelStopsEveryOpenPhaseAndRunsOnlyTheCleanUp() {
        long job = cluster.submit(DIAMOND + ", {name: e, when: always, run: x}");
        cluster.succeed(job, "a0");
        cluster.ask(new Request.Cancel(job));
        assertThat(cluster.openPhases(job))
                .hasSize(2)
                .allMatch(phase -> phase.run().halt().stopsTasks());
        cluster.tasks(job).forEach(task -> cluster.end(job, task, Outcome.Kind.STOPPED, null));
        cluster.fail(job, "e0");

        assertThat(cluster.run(job, "d").halt().reason()).isEqualTo("the job was cancelled");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.CANCELLED);
    }

    @Test
    void phasesShareTheirJobsSlotsAndWinItNoMore() {
        long graph = cluster.submit(
                "{name: a, count: 99, resources: {cpu: 1}, run: x}, {name: b, needs: [], count: 99, resources: {cpu: 1}, run: x}");
        long plain = cluster.submit("{name: a, count: 99, resources: {cpu: 1}, run: x}");
        cluster.join("large", Map.of(Resources.SLOTS, 8L, "cpu", 8L));

        assertThat(cluster.tasks(graph)).containsExactly("a0", "a1", "b0", "b1");
        assertThat(cluster.places(plain)).isEqualTo(4);
    }

    @Test
    void jobsTakeTurnsAtOneSlotHoweverManyPhasesOneHas() {
        String one = "resources: {cpu: 1}, run: x";
        long graph = cluster.submit(
                "{name: a, %s}, {name: b, needs: [], %s}, {name: c, needs: [], %s}".formatted(one, one, one));
        long plain = cluster.submit("{name: a, count: 3, " + one + "}");
        cluster.pass(Duration.ofSeconds(1));
        cluster.join("small", Map.of(Resources.SLOTS, 1L, "cpu", 1L));
        cluster.pass(Duration.ofSeconds(1));
        cluster.succeed(graph, "a0");

        assertThat(cluster.tasks(plain)).containsExactly("a0");
    }

    @Test
    void aWideGraphOpensInBoundedStepsAndEachTaskCostsTheSame() {
        long job = cluster.submit(IntStream.range(0, Limits.OPEN_PHASES + 10)
                .mapToObj(number -> "{name: "
                        + Integer.toString(number)
                                .chars()
                                .mapToObj(digit -> Character.toString(digit - '0' + 'a'))
                                .collect(Collectors.joining())
                        + ", needs: [], run: x}")
                .collect(Collectors.joining(", ")));
        assertThat(cluster.openPhases(job)).hasSize(Limits.OPEN_PHASES);

        List<Change> changes = new ArrayList<>();
        cluster.onStored = changes::add;
        cluster.succeed(job, cluster.tasks(job).get(0));
        assertThat(changes).hasSizeLessThan(30);

        cluster.ask(new Request.Cancel(job));
        cluster.tasks(job).forEach(task -> cluster.end(job, task, Outcome.Kind.STOPPED, null));
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.CANCELLED);
    }
}
