package dev.lockstep.cli.language;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GangIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(coordinator("chief"), worker("a", 2), worker("b", 2));
    }

    @Test
    void membersKnowTheirPeersAndNoneGetsAheadOfTheBarrier() {
        TestJob job = CLUSTER.submit("steps", """
                phases:
                  - name: march
                    gang: true
                    count: 4
                    run: |
                      for step in {1..10}; do echo $step >> steps; lockstep barrier; done
                      echo "$LOCKSTEP_PEERS $LOCKSTEP_PORT" >> "$LOCKSTEP_OUTPUT"
                """).succeeds();

        assertThat(job.lines("steps")).hasSize(40).map(Integer::valueOf).isSorted();
        assertThat(Set.copyOf(job.output("march")))
                .singleElement()
                .asString()
                .matches("(127\\.0\\.0\\.1,){3}127\\.0\\.0\\.1 [1-9]\\d+");
    }

    @Test
    void aMemberThatExitsEarlyFailsTheBarrierOfTheOthers() {
        TestJob job = CLUSTER.submit("early", """
                phases:
                  - {name: meet, gang: true, count: 2, run: '(( LOCKSTEP_INDEX == 0 )) || lockstep barrier'}
                """).fails();

        assertThat(job.tasks("meet").get(1).lastLines()).contains("member 0 has exited");
    }

    @Test
    void aFailureStopsAllAndARetryRestartsAllAndKeepsOnlyTheLastOutputs() {
        TestJob job = CLUSTER.submit("again", """
                phases:
                  - name: train
                    gang: true
                    count: 3
                    retries: 1
                    retry_delay: 1ms
                    run: |
                      echo "$LOCKSTEP_INDEX.$LOCKSTEP_ATTEMPT" >> "$LOCKSTEP_OUTPUT"
                      lockstep barrier
                      case $LOCKSTEP_INDEX.$LOCKSTEP_ATTEMPT in
                        1.1) await go; exit 3 ;;
                        2.1) await never ;;
                      esac
                """);

        job.await(status -> status.phases().get(0).succeeded() == 1).touch("go").succeeds();

        assertThat(job.output("train")).containsExactly("0.2", "1.2", "2.2");
    }

    @Test
    void theFailureShownIsThatOfTheMemberThatFailedFirst() {
        TestJob job = CLUSTER.submit("blame", """
                phases:
                  - name: train
                    gang: true
                    count: 4
                    run: lockstep barrier; if (( LOCKSTEP_INDEX == 2 )); then exit 3; fi; lockstep barrier
                """).fails();

        assertThat(job.status().reason()).contains("member 2 failed: exit 3");
        assertThat(job.tasks("train"))
                .map(TaskStatus::state)
                .containsExactly(TaskState.CANCELLED, TaskState.CANCELLED, TaskState.FAILED, TaskState.CANCELLED);
    }

    @Test
    void aLostMemberRestartsAllOnceThereIsRoomAgain() throws Exception {
        TestJob job = CLUSTER.submit("lost", """
                phases:
                  - {name: train, gang: true, count: 4, run: echo >> started; await go; lockstep barrier}
                """).awaitLines("started", 4);

        CLUSTER.stopAgent("b");
        job.awaitWaiting("there is room for only 2").touch("go");
        assertThat(job.lines("started")).hasSize(4);
        CLUSTER.restartAgent("b");

        assertThat(job.succeeds().lines("started")).hasSize(8);
    }

    @Test
    void competingGangsAllRunAmidEndlessSmallTasks() {
        TestJob small = CLUSTER.submit("small", "phases: [{name: work, count: 1000000, run: echo >> ran; sleep 0.05}]")
                .awaitLines("ran", 4);

        List<TestJob> gangs = Stream.of(3, 4, 3)
                .map(size -> CLUSTER.submit(
                        "gang", "phases: [{name: meet, gang: true, count: %d, run: lockstep barrier}]".formatted(size)))
                .toList();

        gangs.forEach(TestJob::succeeds);
        small.awaitLines("ran", small.lines("ran").size() + 1);
    }
}
