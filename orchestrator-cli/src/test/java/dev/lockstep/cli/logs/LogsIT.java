package dev.lockstep.cli.logs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LogsIT {
    @RegisterExtension
    final Cluster cluster = new Cluster();

    @Test
    void aLocalRunsLogsAreFollowedLiveAndStayAfterItHasEnded() {
        cluster.write("talk.yaml", """
                phases:
                  - name: greet
                    count: 2
                    retries: 1
                    retry_delay: 1ms
                    run: |
                      echo "hello $LOCKSTEP_INDEX"
                      printf "try $LOCKSTEP_ATTEMPT" >&2
                      (( LOCKSTEP_INDEX == 0 || LOCKSTEP_ATTEMPT > 1 ))
                  - name: again
                    repeat: 2
                    phases:
                      - name: step
                        run: echo "step $LOCKSTEP_ROUND"
                  - name: hold
                    run: echo held; touch holding; until [[ -e go ]]; do sleep 0.05; done; echo bye
                """);
        Running run = cluster.start("run", "talk.yaml");
        cluster.awaitFile("holding");
        Running follower = cluster.start("logs", "talk", "hold", "-f").awaitText("held");
        cluster.write("go", "");
        run.await().succeeds();

        assertThat(follower.await().succeeds().out()).isEqualTo("held\nbye\n");
        assertThat(cluster.run("logs", "talk").succeeds().lines())
                .containsExactly(
                        "greet[0] local-1 | hello 0",
                        "greet[0] local-1 | try 1",
                        "greet[1] local-1 | hello 1",
                        "greet[1] local-1 | try 1",
                        "greet[1] attempt 2 local-1 | hello 1",
                        "greet[1] attempt 2 local-1 | try 2",
                        "step[0] round 0 local-1 | step 0",
                        "step[0] round 1 local-1 | step 1",
                        "hold[0] local-1 | held",
                        "hold[0] local-1 | bye");
        assertThat(cluster.run("logs", "talk", "greet", "1", "--attempt", "2", "--tail", "1")
                        .succeeds()
                        .out())
                .isEqualTo("try 2");
        assertThat(cluster.run("logs", "talk", "step", "--round", "1", "-o", "json")
                        .succeeds()
                        .json()
                        .path("text")
                        .asText())
                .isEqualTo("step 1");
        cluster.run("logs", "talk", "greet", "2").isRefused("no task 2", "2 tasks");
    }

    @Test
    void logsComeFromEveryHostAndOutliveAKilledAgent() {
        cluster.startZooKeeper();
        cluster.startAgents(List.of("a", "b"), "--slots", "1", "--session-timeout", "4s");
        String job = cluster.submit("both", """
                phases:
                  - name: meet
                    count: 2
                    gang: true
                    run: |
                      echo "ready on $LOCKSTEP_WORKER"
                      until [[ -e go ]]; do sleep 0.05; done
                      lockstep barrier; lockstep barrier
                      echo "met on $LOCKSTEP_WORKER"
                  - name: check
                    each_worker: true
                    min_workers: 2
                    fail_fast: false
                    run: echo "broken on $LOCKSTEP_WORKER"; false
                """);
        Running follower =
                cluster.start("logs", job, "-f").awaitText("a | ready on a").awaitText("b | ready on b");
        cluster.write("go", "");
        List<String> followed = follower.await().succeeds().lines();
        assertThat(followed)
                .map(line -> line.substring(line.indexOf("| ") + 2))
                .containsExactlyInAnyOrder(
                        "ready on a", "ready on b", "met on a", "met on b", "broken on a", "broken on b");

        cluster.agent("b").kill();
        Result partial = cluster.run("logs", job).exits(3);
        assertThat(partial.err()).contains("worker b").doesNotContain("worker a");
        assertThat(partial.out()).contains("met on a", "broken on b").doesNotContain("met on b");

        cluster.startAgent("b");
        assertThat(cluster.run("logs", job).succeeds().lines()).containsExactlyInAnyOrderElementsOf(followed);

        Path kept = cluster.dataDir().resolve("agents/b/jobs");
        assertThat(kept).isNotEmptyDirectory();
        cluster.run("delete", job).succeeds();
        Sandbox.eventually("the logs' removal")
                .untilAsserted(() -> assertThat(kept).isEmptyDirectory());
    }
}
