package dev.lockstep.cli.language;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.JobState;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureRulesIT {
    private static final String WITH_WHEN_PHASES = """
            defaults:
              run: echo "$LOCKSTEP_PHASE $LOCKSTEP_JOB_STATE" >> ran
            phases:
              - {name: work, run: echo >> working; %s}
              - {name: next}
              - {name: alert, when: failure}
              - {name: tidy, when: always}
            """;

    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(coordinator("chief"), worker("a", 2), worker("b", 2));
    }

    @Test
    void aRetryPrefersAnotherWorkerAndItsDelayDoubles() {
        TestJob job = CLUSTER.submit("flaky", """
                phases:
                  - name: work
                    retries: 2
                    retry_delay: 150ms
                    run: echo "try $LOCKSTEP_ATTEMPT" >> "$LOCKSTEP_OUTPUT"; (( LOCKSTEP_ATTEMPT == 3 ))
                """).succeeds();

        List<TaskStatus> attempts = job.attempts("work");
        assertThat(job.output("work")).containsExactly("try 3");
        assertThat(attempts.get(1).worker())
                .isNotIn(attempts.get(0).worker(), attempts.get(2).worker());
        assertThat(attempts.get(1).startedAt())
                .isAfterOrEqualTo(attempts.get(0).endedAt().plusMillis(150));
        assertThat(attempts.get(2).startedAt())
                .isAfterOrEqualTo(attempts.get(1).endedAt().plusMillis(300));
    }

    @Test
    void aRetryDelayIsShownAsTheWaitReason() {
        CLUSTER.submit("delayed", "phases: [{name: work, retries: 1, retry_delay: 1h, run: 'false'}]")
                .awaitWaiting("attempt 2 of task 0 starts after its retry delay");
    }

    @Test
    void onlyTheListedExitCodesAreRetriedAndATimeoutIs124() {
        TestJob job = CLUSTER.submit("codes", """
                phases:
                  - name: work
                    items: [exit 75, exit 1, await never]
                    retries: 1
                    retry_delay: 1ms
                    retry_on: [75, 124]
                    fail_fast: false
                    timeout: 1s
                    run: $ITEM
                """).fails();

        assertThat(job.tasks("work"))
                .extracting(TaskStatus::exitCode, TaskStatus::attempt)
                .containsExactly(tuple(75, 2), tuple(1, 1), tuple(124, 2));
        assertThat(job.tasks("work").get(2).reason()).isEqualTo("timed out after 1s");
    }

    @Test
    void aTaskStallsOnlyWithNeitherOutputNorNewProgress() {
        TestJob job = CLUSTER.submit("stalls", """
                phases:
                  - name: work
                    items: [prints, advances, repeats, silent]
                    stall_timeout: 1500ms
                    fail_fast: false
                    run: |
                      until [[ -e go ]]; do
                        case $ITEM in
                          prints) printf . ;;
                          advances) echo "step $(( ++step ))" >> "$LOCKSTEP_PROGRESS" ;;
                          repeats) echo "still here" >> "$LOCKSTEP_PROGRESS" ;;
                        esac
                        sleep 0.1
                      done
                """);

        job.await(status -> status.phases().get(0).failed() >= 2).touch("go").fails();

        assertThat(job.tasks("work")).map(TaskStatus::exitCode).containsExactly(0, 0, 124, 124);
        assertThat(job.tasks("work").get(3).reason()).startsWith("stalled");
    }

    @Test
    void aStoppedTaskGetsItsGraceAndIsThenKilled() {
        String job = """
                phases:
                  - name: work
                    kill_grace: %s
                    run: trap 'echo >> warned; await cleaned; echo >> tidy; exit' TERM; echo $$ >> pid; await never & wait
                """;
        TestJob longGrace = CLUSTER.submit("polite", job.formatted("1h")).awaitLines("pid", 1);
        TestJob shortGrace = CLUSTER.submit("stubborn", job.formatted("100ms")).awaitLines("pid", 1);

        longGrace.command("cancel").succeeds();
        longGrace.awaitLines("warned", 1);
        shortGrace.command("cancel").succeeds();

        assertThat(shortGrace.endsAs(JobState.CANCELLED).lines("tidy")).isEmpty();
        assertThat(Sandbox.isRunning(Long.parseLong(shortGrace.lines("pid").get(0))))
                .isFalse();
        assertThat(longGrace.touch("cleaned").endsAs(JobState.CANCELLED).lines("tidy"))
                .hasSize(1);
    }

    /** Of ten tasks, one at a time, every third fails. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            'allow_failures: 0'   | FAILED    | 1
            'allow_failures: 1'   | FAILED    | 4
            'allow_failures: 39%' | FAILED    | 10
            'allow_failures: 40%' | SUCCEEDED | 10
            'fail_fast: false'    | FAILED    | 10
            """)
    void noTaskStartsOnceAllowedFailuresAreExceeded(String rule, JobState end, int started) {
        TestJob job = CLUSTER.submit("allowed" + Math.abs(rule.hashCode()), """
                phases: [{name: work, count: 10, parallel: 1, %s, run: 'echo >> started; (( LOCKSTEP_INDEX %% 3 ))'}]
                """.formatted(rule));

        assertThat(job.endsAs(end).lines("started")).hasSize(started);
        assertThat(job.phase("work").skipped()).isEqualTo(10 - started);
    }

    @Test
    void runningTasksFinishAfterTheirPhaseIsSureToFail() {
        TestJob job = CLUSTER.submit("finish", """
                phases:
                  - name: work
                    tasks:
                      - {name: slow, run: touch running; await go}
                      - {name: broken, run: await running; false}
                """);

        job.await(status -> status.phases().get(0).failed() == 1).touch("go").fails();

        assertThat(job.tasks("work")).map(TaskStatus::state).containsExactly(TaskState.SUCCEEDED, TaskState.FAILED);
    }

    @Test
    void aLostTaskRunsAgainUnlessItMayRunOnlyOnce() throws Exception {
        String job = """
                defaults: {retries: %d}
                phases: [{name: work, each_worker: true, min_workers: 2, on_lost: %s, run: echo >> started; await go}]
                """;
        TestJob again = CLUSTER.submit("again", job.formatted(0, "retry")).awaitLines("started", 2);
        TestJob once = CLUSTER.submit("once", job.formatted(5, "fail")).awaitLines("started", 2);

        CLUSTER.stopAgent("b");
        CLUSTER.restartAgent("b");

        assertThat(again.touch("go").succeeds().lines("started")).hasSize(3);
        assertThat(once.touch("go").fails().lines("started")).hasSize(2);
        once.command("retry").isRefused("on_lost: fail", "--force");
        once.command("retry", "--force").succeeds();
        assertThat(once.succeeds().lines("started")).hasSize(3);
    }

    @Test
    void whenPhasesFollowASuccessAFailureATimeoutAndACancel() {
        TestJob succeeded = CLUSTER.submit("well", WITH_WHEN_PHASES.formatted("true"));
        TestJob failed = CLUSTER.submit("failed", WITH_WHEN_PHASES.formatted("false"));
        TestJob late = CLUSTER.submit("late", "timeout: 300ms\n" + WITH_WHEN_PHASES.formatted("await never"));
        TestJob cancelled = CLUSTER.submit("cancelled", WITH_WHEN_PHASES.formatted("await never"));
        cancelled.awaitLines("working", 1).command("cancel").succeeds();

        assertThat(succeeded.succeeds().lines("ran")).containsExactly("next running", "tidy running");
        assertThat(failed.fails().lines("ran")).containsExactly("alert failed", "tidy failed");
        assertThat(late.fails().lines("ran")).containsExactly("alert failed", "tidy failed");
        assertThat(late.status().reason()).contains("timed out after 300ms");
        assertThat(cancelled.endsAs(JobState.CANCELLED).lines("ran")).containsExactly("tidy cancelled");
    }
}
