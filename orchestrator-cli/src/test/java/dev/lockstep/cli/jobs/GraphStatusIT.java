package dev.lockstep.cli.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.InProcessCommand;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.cli.harness.WorkerSetup;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the commands show of a job that has several phases open. */
class GraphStatusIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(WorkerSetup.coordinator("c"), WorkerSetup.worker("w", 4));
    }

    @Test
    void everyOpenPhaseIsShownAndEachWaitingOneSaysWhatItNeeds() {
        TestJob job = CLUSTER.submit("open", """
                phases:
                  - {name: left, run: await go}
                  - {name: right, needs: [], count: 2, run: await go}
                  - {name: train, needs: [], resources: {gpu: 1}, run: env}
                  - {name: join, needs: [left, right], run: env}
                """);
        job.await(status -> job.phase("left").running() == 1
                && job.phase("right").running() == 2
                && job.phase("train").waitingFor() != null);

        assertThat(job.command("status").succeeds().out())
                .containsPattern("left +running .* 1 running")
                .containsPattern("right +running .* 2 running")
                .containsPattern("train +running .* needs gpu=1")
                .containsPattern("join +pending +needs left, right");
        JsonNode join = job.command("status", "-o", "json").json().at("/phases/3");
        assertThat(join.get("needs")).map(JsonNode::asText).containsExactly("left", "right");
        assertThat(join.get("waiting_for").asText()).isEqualTo("needs left, right");

        assertThat(CLUSTER.command("jobs").succeeds().out()).contains("left, right, train (0/4 ended)", "needs gpu=1");
        JsonNode listed = CLUSTER.command("jobs", "-o", "json").json().get(0);
        assertThat(listed.get("phase").asText()).isEqualTo("left");
        assertThat(listed.at("/graph/open").findValuesAsText("name")).containsExactly("left", "right", "train");
        assertThat(listed.at("/graph/waiting").findValuesAsText("name")).containsExactly("join");

        InProcessCommand watch =
                CLUSTER.startCommand("watch", job.id()).awaitProgress("join: waiting: needs left, right");
        job.touch("go");
        watch.awaitProgress("join: succeeded");
        job.command("cancel").succeeds();
        watch.await().exits(1);
    }

    @Test
    void aLoopsPhasesSayWhatTheirNextRoundNeedsAndWhyTheLoopFailed() {
        TestJob job = CLUSTER.submit("rounds", """
                phases:
                  - {name: other, run: exit 1}
                  - name: loop
                    needs: []
                    repeat: 2
                    until: judge
                    phases:
                      - {name: step, run: 'if ((LOCKSTEP_ROUND)); then await go; fi'}
                      - {name: judge, run: env}
                """);
        job.await(status -> job.phase("step").round() == 1);

        assertThat(job.command("status").succeeds().out()).containsPattern("judge .* round 1: needs step");

        assertThat(job.touch("go").fails().command("status").succeeds().out())
                .containsPattern("judge .* reached its limit of 2 rounds");
    }

    @Test
    void whatIsSkippedSaysWhy() {
        TestJob job = CLUSTER.submit("skips", """
                phases:
                  - {name: fetch, items: [a, b], fail_fast: false, run: test $ITEM = a}
                  - {name: parse, follows: fetch, run: env}
                  - {name: report, needs: fetch, run: env}
                  - {name: changed, needs: [], run: env}
                  - {name: manual, needs: [], if: changed, run: env}
                """).fails();

        assertThat(job.command("status").succeeds().out())
                .containsPattern("parse +succeeded .* 1 skipped")
                .containsPattern("report +skipped +fetch failed")
                .containsPattern("manual +skipped +the output of changed is blank");
        assertThat(job.command("tasks", "parse").succeeds().out()).containsPattern("1 +skipped .* fetch\\[1] failed");
        Result output = job.command("output", "manual").succeeds();
        assertThat(output.out()).isEmpty();
        assertThat(output.err()).contains("manual was skipped");
    }
}
