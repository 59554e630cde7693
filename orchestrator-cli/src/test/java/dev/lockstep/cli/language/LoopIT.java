package dev.lockstep.cli.language;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LoopIT {
    private static final String DOUBLING = """
            params: {ROUNDS: %d}
            phases:
              - name: grow
                repeat: $ROUNDS
                until: check
                on_limit: %s
                phases:
                  - name: double
                    inputs: [double]
                    run: last=$(< "$LOCKSTEP_INPUTS/double"); echo $(( ${last:-1} * 2 )) >> "$LOCKSTEP_OUTPUT"
                  - name: check
                    inputs: [double]
                    run: if (( $(< "$LOCKSTEP_INPUTS/double") == 32 )); then echo done >> "$LOCKSTEP_OUTPUT"; fi
                  - {name: note, run: echo $LOCKSTEP_ROUND >> rounds}
              - {name: result, inputs: [double], run: cat "$LOCKSTEP_INPUTS/double" >> "$LOCKSTEP_OUTPUT"}
            """;

    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(coordinator("chief"), worker("a", 2), worker("b", 2));
    }

    @Test
    void aLoopFinishesTheRoundThatSaysDoneAndKeepsTwoRounds() {
        TestJob job = CLUSTER.submit("until", DOUBLING.formatted(5, "fail")).succeeds();

        assertThat(job.output("result")).containsExactly("32");
        assertThat(job.lines("rounds")).containsExactly("0", "1", "2", "3", "4");
        assertThat(job.command("output", "double", "--round", "3").succeeds().lines())
                .containsExactly("16");
        assertThat(job.command("tasks", "--round", "3").succeeds().lines()).hasSize(4);
        job.command("output", "double", "--round", "2").isRefused("round 2");
    }

    @Test
    void reachingTheLimitFailsTheJobUnlessItMayContinue() {
        TestJob fails = CLUSTER.submit("fails", DOUBLING.formatted(2, "fail"));
        TestJob continues = CLUSTER.submit("continues", DOUBLING.formatted(2, "continue"));

        assertThat(fails.fails().status().reason()).contains("loop grow reached its limit of 2 rounds");
        assertThat(continues.succeeds().output("result")).containsExactly("4");

        Path longer = fails.write("fails.yaml", DOUBLING.formatted(50, "fail"));
        fails.command("retry", "--file", longer.toString()).succeeds();
        assertThat(fails.succeeds().lines("rounds")).containsExactly("0", "1", "2", "3", "4");
    }

    @Test
    void aFanOutFollowsEachRoundsOutputAndARetryContinuesInTheRoundThatFailed() {
        TestJob job = CLUSTER.submit("widen", """
                phases:
                  - name: rounds
                    repeat: 3
                    phases:
                      - {name: plan, run: seq 0 $LOCKSTEP_ROUND >> "$LOCKSTEP_OUTPUT"}
                      - name: work
                        items_from: plan
                        parallel: 1
                        run: echo "$LOCKSTEP_ROUND.$ITEM" >> ran; [[ $LOCKSTEP_ROUND.$ITEM != 1.1 || -e fixed ]]
                """).fails();

        job.touch("fixed").command("retry").succeeds();

        assertThat(job.succeeds().lines("ran")).containsExactly("0.0", "1.0", "1.1", "1.1", "2.0", "2.1", "2.2");
    }
}
