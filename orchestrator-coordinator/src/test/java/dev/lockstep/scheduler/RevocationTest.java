package dev.lockstep.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.ArtifactTotals;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.RequestRefusal;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.value.IndexSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RevocationTest {
    /** Keys that leave a job a sequence, or make it a graph. */
    private static final String SEQUENCE = "";

    private static final String GRAPH = "needs: [], ";

    private final SchedulerFixture cluster = new SchedulerFixture();
    private long job;

    @BeforeEach
    void joinWorker() {
        cluster.join("w", 4);
    }

    private void succeed(String phases) {
        job = cluster.submit(phases);
        cluster.succeedToEnd(job);
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
    }

    private Request.Revoke request(PhaseRun run, IndexSet tasks) {
        return new Request.Revoke(job, run.runId().firstOpening(), tasks, "its artifacts were lost");
    }

    private Request.Revoke request(String phase, Integer... tasks) {
        return request(cluster.run(job, phase), IndexSet.of(List.of(tasks)));
    }

    private void revoke(String phase, Integer... tasks) {
        cluster.ask(request(phase, tasks));
    }

    /** Returns the tasks that ran. */
    private List<String> retry(boolean force) {
        cluster.ask(new Request.Retry(job, null, force));
        return cluster.succeedToEnd(job);
    }

    private Optional<String> refusalAfter(Request.Revoke... requests) {
        return RequestRefusal.afterRevoking(
                List.of(requests), new Request.Retry(job, null, false), cluster.job(job), cluster);
    }

    private TaskCounts counts(String phase) {
        return cluster.run(job, phase).counts();
    }

    @Test
    void aSequenceThatSucceededRunsTheTaskAndEveryLaterPhaseAgain() {
        succeed("{name: a, run: x}, {name: b, count: 3, run: x}, {name: c, count: 2, run: x}");
        assertThat(refusalAfter()).hasValue("job job-1 has nothing to retry: every task succeeded");
        assertThat(refusalAfter(request("b", 1))).isEmpty();
        revoke("b", 1);

        assertThat(cluster.notes).contains("job-1 b 1 task must run again: its artifacts were lost");
        assertThat(retry(false)).containsExactly("b1", "c0", "c1");
        assertThat(cluster.job(job).state()).isEqualTo(StoredJobState.SUCCEEDED);
        assertThat(counts("b").succeeded()).isEqualTo(3);
    }

    @Test
    void aGraphRunsOnlyWhatDependsOnTheTask() {
        succeed("{name: a, count: 2, run: x}, {name: b, follows: a, run: x}, {name: c, needs: b, run: x}, "
                + "{name: other, needs: [], run: x}");
        revoke("b", 1);
        revoke("a", 1);

        assertThat(retry(false)).containsExactly("a1", "b1", "c0");
    }

    @Test
    void aTaskStaysWhileItsFollowerHasSucceeded() {
        succeed("{name: a, count: 2, run: x}, {name: b, follows: a, run: x}");
        revoke("b", 1);
        revoke("a", 0, 1);

        assertThat(retry(false)).containsExactly("a1", "b1");
    }

    @ParameterizedTest
    @ValueSource(strings = {SEQUENCE, GRAPH})
    void theFilesThatAreMadeAgainReplaceTheLostOnes(String order) {
        job = cluster.submit("{name: make, count: 2, artifacts: true, " + order
                + "run: x}, {name: use, each_file_from: make, run: x}");
        cluster.make(job, "make0", 1, 100);
        cluster.make(job, "make1", 4, 10);
        cluster.succeedToEnd(job);
        revoke("make", 1);
        assertThat(counts("make").artifacts()).isEqualTo(new ArtifactTotals(1, 100, 100, "w"));

        cluster.ask(new Request.Retry(job, null, false));
        assertThat(cluster.offers(job).get(0).tries().attempt()).isEqualTo(3);
        cluster.make(job, "make1", 2, 10);
        assertThat(cluster.succeedToEnd(job)).containsExactly("use0", "use1", "use2");
    }

    @Test
    void theTasksOutputNoLongerCounts() {
        job = cluster.submit("{name: a, count: 2, run: x}, {name: b, items_from: a, run: x}");
        cluster.endAll(job, Outcome.Kind.SUCCEEDED, "one\ntwo\n");
        cluster.succeedToEnd(job);
        revoke("a", 0);

        assertThat(retry(false)).containsExactly("a0", "b0", "b1");
    }

    @Test
    void aRequestThatComesTwiceOrNamesNoSuccessChangesNothing() {
        succeed("{name: a, count: 2, run: x}");
        revoke("a", 0);
        PhaseRun once = cluster.run(job, "a");
        revoke("a", 0);
        revoke("a", 7);
        revoke("a");
        cluster.ask(new Request.Revoke(job, 99, IndexSet.of(1), "no such run"));

        assertThat(cluster.run(job, "a")).isEqualTo(once);
        assertThat(cluster.state.requests()).isEmpty();
    }

    @Test
    void aJobThatRunsRefuses() {
        job = cluster.submit("{name: a, run: x}, {name: b, run: x}");
        cluster.succeed(job, "a0");
        revoke("a", 0);

        assertThat(cluster.refusal).contains("is still running");
        assertThat(counts("a").succeeded()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {SEQUENCE, GRAPH})
    void aGangRunsAgainAsAWhole(String order) {
        succeed("{name: a, gang: true, count: 3, " + order + "run: x}");
        Request.Retry larger =
                new Request.Retry(job, cluster.bundle("phases: [{name: a, gang: true, count: 4, run: x}]"), false);
        assertThat(RequestRefusal.afterRevoking(List.of(request("a", 1)), larger, cluster.job(job), cluster))
                .as("with no success left, its size may change")
                .isEmpty();
        revoke("a", 1);

        assertThat(counts("a").succeeded()).isZero();
        assertThat(retry(false)).containsExactly("a0", "a1", "a2");
    }

    @ParameterizedTest
    @ValueSource(strings = {SEQUENCE, GRAPH})
    void aLoopRunsItsLastRoundAgain(String order) {
        succeed("{name: loop, repeat: 3, " + order
                + "phases: [{name: a, count: 2, inputs: b, run: x}, {name: b, run: x}]}, {name: c, run: x}");
        revoke("a", 1);

        assertThat(retry(false)).containsExactly("a1", "b0", "c0");
        assertThat(cluster.run(job, "b").round()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {SEQUENCE, GRAPH})
    void anEarlierRoundStaysWholeSinceItCannotRunAgain(String order) {
        job = cluster.submit(
                "{name: loop, repeat: 2, " + order + "phases: [{name: a, inputs: b, run: x}, {name: b, run: x}]}");
        cluster.succeed(job, "a0", "b0");
        PhaseRun earlier = cluster.run(job, "b");
        cluster.fail(job, "a0");
        cluster.ask(request(earlier, IndexSet.of(0)));

        assertThat(cluster.refusal).isNull();
        assertThat(cluster.storedRuns(job)).contains(earlier);
    }

    @ParameterizedTest
    @ValueSource(strings = {SEQUENCE, GRAPH})
    void aTaskThatRunsAtMostOnceNeedsForce(String order) {
        succeed("{name: a, count: 2, on_lost: fail, " + order + "run: x}");
        String foreseen = refusalAfter(request("a", 1)).orElseThrow();
        revoke("a", 1);

        assertThat(retry(false)).isEmpty();
        assertThat(cluster.refusal).isEqualTo(foreseen).contains("use --force");
        assertThat(retry(true)).containsExactly("a1");
    }

    @Test
    void manyTasksGoInSlicesAndTheRequestIsAnsweredAfterTheLast() {
        int bucket = TaskResult.BUCKET_TASKS;
        job = cluster.submit("{name: a, count: " + (bucket + 10) + ", run: x}");
        cluster.endQuickly(job, (phase, index) -> cluster.outcome(index, true, null));
        List<Object> stored = new ArrayList<>();
        cluster.onStored = change -> {
            if (change instanceof Change.RevokeResults revoked) {
                stored.add(revoked.results().size());
            } else if (change instanceof Change.AnswerRequest) {
                stored.add("answer");
            }
        };
        cluster.ask(request(cluster.run(job, "a"), IndexSet.range(1_500, bucket)));
        revoke("a", bucket, bucket + 9);
        assertThat(stored).containsExactly(1_000, 1_000, 596, "answer", 2, "answer");

        cluster.ask(new Request.Retry(job, null, false));
        assertThat(cluster.endQuickly(job, (phase, index) -> cluster.outcome(index, true, null)))
                .isEqualTo(Map.of("a", 2_598));
        assertThat(counts("a").succeeded()).isEqualTo(bucket + 10);
    }
}
