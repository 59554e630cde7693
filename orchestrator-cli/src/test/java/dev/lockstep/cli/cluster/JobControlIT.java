package dev.lockstep.cli.cluster;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.JobState;
import dev.lockstep.client.TaskStatus;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What pause, drain, retry and delete do to work that is under way. */
class JobControlIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(coordinator("chief"), worker("a", 1), worker("b", 1));
    }

    @Test
    void aPauseLetsRunningTasksFinishAndStartsNoMore() {
        TestJob job = CLUSTER.submit("paused", "phases: [{name: work, count: 6, run: echo >> started; await go}]");
        job.awaitLines("started", 2).command("pause").succeeds();
        job.command("pause").isRefused("paused already");

        job.touch("go").await(status -> status.phases().get(0).succeeded() == 2);
        // Another job has since used both slots, so the paused job could have started tasks and did not.
        CLUSTER.submit("other", "phases: [{name: work, each_worker: true, run: 'true'}]")
                .succeeds();
        assertThat(job.lines("started")).hasSize(2);

        job.command("resume").succeeds();
        assertThat(job.succeeds().lines("started")).hasSize(6);
    }

    @Test
    void aDrainedWorkerFinishesItsTaskAndTakesNoMore() {
        TestJob job = CLUSTER.submit("drained", "phases: [{name: work, count: 8, run: echo >> started; await go}]");
        job.await(status -> status.phases().get(0).runningTasks().size() == 2);

        CLUSTER.command("drain", "b").succeeds();
        CLUSTER.command("drain", "b").isRefused("drained already");
        assertThat(CLUSTER.command("workers").succeeds().out()).containsPattern("b +\\S+ +worker +1 +1 +draining");

        assertThat(job.touch("go").succeeds().attempts("work"))
                .map(TaskStatus::worker)
                .hasSize(8)
                .containsOnlyOnce("b");
        CLUSTER.command("undrain", "b").succeeds();
    }

    @Test
    void aRetryOfAllowedFailuresRunsThemAndThenEveryLaterPhase() {
        TestJob job = CLUSTER.submit("partial", """
                phases:
                  - {name: before, run: echo before >> ran}
                  - name: work
                    items: [x, y, z]
                    parallel: 1
                    allow_failures: 1
                    run: echo $ITEM | tee -a ran "$LOCKSTEP_OUTPUT"; [[ $ITEM != y || -e fixed ]]
                  - {name: after, inputs: [work], run: cat "$LOCKSTEP_INPUTS"/work* | paste -sd ' ' >> ran}
                """).succeeds();

        job.touch("fixed").command("retry").succeeds();

        assertThat(job.succeeds().lines("ran")).containsExactly("before", "x", "y", "z", "x z 1\t1\ty", "y", "x y z");
        job.command("retry").isRefused("nothing to retry");
    }

    @Test
    void aRetryContinuesAfterACancelAndTakesCorrectedFiles() {
        CLUSTER.writeScript("mended/step", "echo old >> \"$1\"; await never");
        String yaml = """
                params: {RAN: %s}
                files: [step]
                phases:
                  - {name: first, each_worker: true, run: echo first >> "$RAN"}
                  - {name: second, run: ./step "$RAN"}
                """.formatted(CLUSTER.folder().resolve("mended/ran"));
        TestJob job = CLUSTER.submit("mended", yaml).awaitLines("ran", 3);
        job.command("retry").isRefused("still running");
        job.command("cancel").succeeds();
        job.endsAs(JobState.CANCELLED);

        CLUSTER.writeScript("mended/step", "echo new >> \"$1\"");
        job.command("retry", "--file", job.write("mended.yaml", yaml).toString())
                .succeeds();

        assertThat(job.succeeds().lines("ran")).containsExactly("first", "first", "old", "new");
    }

    @Test
    void aCorrectedFileKeepsTheGivenParametersAndTakesItsOwnDefaults() {
        String yaml = """
                params: {%s}
                phases: [{name: work, run: 'echo "$KEPT $AGAIN $DEFAULT $DROPPED" >> ran; test $DEFAULT = new'}]
                """;
        String file = CLUSTER.write("given/job.yaml", yaml.formatted("KEPT: , AGAIN: , DEFAULT: old, DROPPED: "))
                .toString();
        CLUSTER.command("submit", file, "--id", "given", "-p", "KEPT=1", "-p", "AGAIN=2", "-p", "DROPPED=3")
                .succeeds();
        TestJob job = CLUSTER.job("given", "given").fails();

        job.write("job.yaml", yaml.formatted("KEPT: 0, AGAIN: 0, DEFAULT: new"));
        assertThat(CLUSTER.command("submit", file, "--id", "given").succeeds().err())
                .contains("exists already");
        job.command("retry", "--file", file, "-p", "AGAIN=4").succeeds();

        assertThat(job.succeeds().lines("ran")).containsExactly("1 2 old 3", "1 4 new ");
    }

    @Test
    void anAgentThatWasAwayWhenAJobWasDeletedClearsItsFolderOnItsReturn() throws Exception {
        TestJob job = CLUSTER.submit("deleted", """
                phases:
                  - {name: make, each_worker: true, shell: sh, run: echo remnant | tee "$LOCKSTEP_OUTPUT"}
                  - {name: use, each_worker: true, inputs: [make], run: echo remnant >> "$LOCKSTEP_PROGRESS"}
                """).succeeds();
        assertThat(leftoverFiles()).contains("agents/a/", "agents/b/");

        CLUSTER.stopAgent("b");
        job.command("delete").succeeds();
        CLUSTER.restartAgent("b");

        Sandbox.eventually("the agents' sweep").until(JobControlIT::leftoverFiles, String::isEmpty);
    }

    private static String leftoverFiles() {
        return CLUSTER.shell("grep -rls remnant '" + CLUSTER.dataDir() + "'").out();
    }
}
