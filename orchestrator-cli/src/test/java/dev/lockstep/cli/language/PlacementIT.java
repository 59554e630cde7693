package dev.lockstep.cli.language;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.TaskStatus;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where and when tasks run, and a job's wait reason while they cannot. */
class PlacementIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(
                coordinator("chief"),
                worker("a", 4).withLabel("zone", "east").withResources(List.of("5", "7"), Map.of("memory", 8L << 30)),
                worker("b", 2)
                        .withLabel("zone", "west")
                        .withResources(List.of(), Map.of("memory", 2L << 30, "licence", 1L)));
    }

    /** Tasks block until the limit is reached, so the test fails if the limit is too tight as well as too loose. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            'parallel: 3'                | 3
            'per_worker: 1'              | 2
            'labels: {zone: west}'       | 2
            'resources: {slots: 2}'      | 3
            'resources: {memory: 3g}'    | 2
            'resources: {gpu: 1}'        | 2
            'resources: {licence: 1}'    | 1
            """)
    void aLimitIsReachedAndNeverExceeded(String rule, int limit) {
        TestJob job = CLUSTER.submit("limit" + Math.abs(rule.hashCode()), """
                phases:
                  - name: work
                    count: 8
                    %s
                    run: echo 1 >> changes; await full; sleep 0.03; echo -1 >> changes
                """.formatted(rule));

        job.awaitLines("changes", limit).touch("full").succeeds();

        int running = 0;
        int peak = 0;
        for (String change : job.lines("changes")) {
            running += Integer.parseInt(change);
            peak = Math.max(peak, running);
        }
        assertThat(peak).isEqualTo(limit);
    }

    @Test
    void eachTaskGetsItsOwnGpusAndOthersGetNone() {
        TestJob job = CLUSTER.submit("gpus", """
                defaults:
                  labels: {zone: east}
                  run: echo "[${CUDA_VISIBLE_DEVICES-unset}]" >> "$LOCKSTEP_OUTPUT"
                phases:
                  - {name: both, resources: {gpu: 2}}
                  - {name: none}
                  - name: each
                    count: 2
                    resources: {gpu: 1}
                    run: echo "$CUDA_VISIBLE_DEVICES" >> taken; await go
                """);

        job.awaitLines("taken", 2).touch("go").succeeds();

        assertThat(job.output("both")).containsExactly("[5,7]");
        assertThat(job.output("none")).containsExactly("[]");
        assertThat(job.lines("taken")).containsExactlyInAnyOrder("5", "7");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            'resources: {gpu: 3}'            | needs gpu=3; the most on any worker is 2
            'resources: {memory: 16g}'       | needs memory=16 GiB; the most on any worker is 8 GiB
            'resources: {gpu: 1, licence: 1}'| no single worker has all the resources
            'labels: {zone: north}'          | zone=north
            'min_workers: 3'                 | needs 3 workers; only 2 match
            'gang: true, count: 7'           | the gang needs 7 places at once; there is room for only 6
            """)
    void aPhaseThatFitsNowhereGivesUpAndSaysWhy(String rule, String why) {
        TestJob job = CLUSTER.submit(
                "unfit", "phases: [{name: work, wait_timeout: 100ms, %s, run: echo ran >> ran}]".formatted(rule));

        assertThat(job.fails().status().reason()).contains("gave up after waiting 100ms", why);
        assertThat(job.lines("ran")).isEmpty();
    }

    @Test
    void waitTimeoutCoversGatesAndLocks() {
        CLUSTER.command("gate", "close", "shut").succeeds();
        CLUSTER.submit("holder", "phases: [{name: hold, lock: taken, run: echo >> holding; await never}]")
                .awaitLines("holding", 1);
        String job = "phases: [{name: work, wait_timeout: 100ms, %s, run: 'true'}]";

        assertThat(CLUSTER.submit("gated", job.formatted("gate: shut"))
                        .fails()
                        .status()
                        .reason())
                .contains("gate shut is closed");
        assertThat(CLUSTER.submit("locked", job.formatted("lock: taken"))
                        .fails()
                        .status()
                        .reason())
                .contains("lock taken is held by job holder-");
    }

    @Test
    void minWorkersHoldsEveryTaskUntilEnoughHaveEntered() throws Exception {
        TestJob job = CLUSTER.submit("quorum", "phases: [{name: work, count: 2, min_workers: 3, run: echo >> ran}]");
        job.awaitWaiting("needs 3 workers")
                .await(status -> status.phases().get(0).members().size() == 2);
        assertThat(job.lines("ran")).isEmpty();

        CLUSTER.startAgents(worker("c", 1));

        job.succeeds();
        CLUSTER.stopAgent("c");
    }

    @Test
    void sameWorkerAsKeepsEachIndexOnItsWorkerAndWaitsForIt() throws Exception {
        TestJob job = CLUSTER.submit("follow", """
                defaults: {count: 6}
                phases:
                  - {name: fetch, run: echo >> started; await go}
                  - {name: use, same_worker_as: fetch, pause_before: true, run: 'true'}
                """);
        job.awaitLines("started", 6).touch("go").awaitWaiting("paused before phase use");

        CLUSTER.stopAgent("b");
        job.command("resume").succeeds();
        job.awaitWaiting("needs worker b, which is not registered");
        CLUSTER.restartAgent("b");

        assertThat(job.succeeds().tasks("use"))
                .map(TaskStatus::worker)
                .contains("a", "b")
                .isEqualTo(Lists.transform(job.tasks("fetch"), TaskStatus::worker));
    }

    @Test
    void rollingWorkWaitsForAHostThatReboots() throws Exception {
        CLUSTER.startAgents(worker("c", 1));
        TestJob job = CLUSTER.submit("rolling", """
                phases:
                  - name: patch
                    each_worker: true
                    min_workers: 3
                    parallel: 1
                    run: |
                      echo "$LOCKSTEP_WORKER" >> patched
                      if [[ $LOCKSTEP_WORKER == b ]]; then await rebooted; fi
                """);
        job.awaitLines("patched", 2);

        CLUSTER.stopAgent("b");
        job.awaitWaiting("task 1 needs worker b").touch("rebooted");
        CLUSTER.startAgents(worker("newcomer", 1));
        CLUSTER.restartAgent("b");

        assertThat(job.succeeds().lines("patched")).containsExactly("a", "b", "b", "c");
        CLUSTER.stopAgent("c");
        CLUSTER.stopAgent("newcomer");
    }

    @Test
    void rollingWorkLeavesTheRemainingHostsAloneOnceTooManyHaveFailed() {
        TestJob job = CLUSTER.submit("canary", """
                phases:
                  - {name: patch, each_worker: true, min_workers: 2, parallel: 1, run: echo $LOCKSTEP_WORKER >> hit; false}
                """);

        assertThat(job.fails().lines("hit")).containsExactly("a");
    }

    @Test
    void aFreedSlotGoesToTheHighestPriority() {
        String job = """
                priority: %d
                workdir: ../blocker
                phases: [{name: work, count: %d, resources: {licence: 1}, run: echo %s >> order; await go}]
                """;
        TestJob blocker =
                CLUSTER.submit("blocker", job.formatted(0, 1, "first")).awaitLines("order", 1);
        TestJob low = CLUSTER.submit("low", job.formatted(-1, 2, "low")).awaitWaiting("busy");
        TestJob high = CLUSTER.submit("high", job.formatted(5, 1, "high")).awaitWaiting("busy");

        blocker.touch("go");
        high.succeeds();
        low.succeeds();

        assertThat(blocker.lines("order")).containsExactly("first", "high", "low", "low");
    }

    @Test
    void jobsOfEqualPriorityShareTheSlotsEvenly() {
        String job = "phases: [{name: work, count: %d, run: echo >> started; await go}]";
        TestJob blocker = CLUSTER.submit("filler", job.formatted(6)).awaitLines("started", 6);
        TestJob one = CLUSTER.submit("one", job.formatted(20)).awaitWaiting("busy");
        TestJob other = CLUSTER.submit("other", job.formatted(20)).awaitWaiting("busy");

        blocker.touch("go").succeeds();

        one.awaitLines("started", 3);
        other.awaitLines("started", 3);
        assertThat(one.lines("started")).hasSameSizeAs(other.lines("started")).hasSize(3);
    }
}
