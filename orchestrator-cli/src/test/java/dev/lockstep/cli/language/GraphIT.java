package dev.lockstep.cli.language;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.cli.harness.WorkerSetup;
import dev.lockstep.client.PhaseState;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Jobs with {@code needs}, {@code follows} and {@code if}, on real agents. */
class GraphIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(WorkerSetup.coordinator("c"), WorkerSetup.worker("v", 2), WorkerSetup.worker("w", 2));
    }

    @Test
    void anItemPassesThroughAChainWhileAnotherIsStillInItsFirstStage() {
        TestJob job = CLUSTER.submit("chain", """
                phases:
                  - name: list
                    run: printf 'quick\\nslow one\\n' >> "$LOCKSTEP_OUTPUT"
                  - name: first
                    items_from: list
                    matrix: {K: [1, 2]}
                    run: |
                      if [[ $ITEM$K == 'slow one2' ]]; then await through; fi
                      echo "first $LOCKSTEP_INDEX" >> "$LOCKSTEP_OUTPUT"
                  - name: second
                    follows: first
                    run: echo "$(< "$LOCKSTEP_INPUTS/first"), second" >> "$LOCKSTEP_OUTPUT"
                  - name: third
                    follows: second
                    env: {OWN: third}
                    run: |
                      echo "$ITEM $K: $(< "$LOCKSTEP_INPUTS/second"), $OWN" >> "$LOCKSTEP_OUTPUT"
                      touch through
                """).succeeds();

        assertThat(job.output("third"))
                .containsExactly(
                        "quick 1: first 0, second, third",
                        "quick 2: first 1, second, third",
                        "slow one 1: first 2, second, third",
                        "slow one 2: first 3, second, third");
        assertThat(job.tasks("third"))
                .map(TaskStatus::item)
                .containsExactly("quick K=1", "quick K=2", "slow one K=1", "slow one K=2");
    }

    @Test
    void eachAttemptHasItsPartnersOutputAloneAndItsOwnCopyOfOtherInputs() {
        TestJob job = CLUSTER.submit("inputs", """
                phases:
                  - name: common
                    run: seq 3 >> "$LOCKSTEP_OUTPUT"
                  - name: write
                    tasks:
                      - {name: large, env: {LINES: 100000}, run: &write 'seq $LINES >> "$LOCKSTEP_OUTPUT"'}
                      - {name: small, env: {LINES: 2}, run: *write}
                      - {name: none, env: {LINES: 0}, run: *write}
                      - {name: spoiler, env: {LINES: 1}, run: *write}
                      - {name: next, env: {LINES: 0}, run: *write}
                  - name: read
                    follows: write
                    inputs: [common, write]
                    same_worker_as: write
                    parallel: 1
                    resources: {slots: 2}
                    run: |
                      cd "$LOCKSTEP_INPUTS"
                      seq $LINES | cmp - write
                      echo $LINES $(cat common write.failed) on $LOCKSTEP_SLOTS >> "$LOCKSTEP_OUTPUT"
                      if ((LINES == 1)); then echo spoilt | tee -a common write; fi
                """).succeeds();

        assertThat(job.output("read"))
                .containsExactly("100000 1 2 3 on 2", "2 1 2 3 on 2", "0 1 2 3 on 2", "1 1 2 3 on 2", "0 1 2 3 on 2");
    }

    @Test
    void aFailedItemIsSkippedDownstreamAndARetryWithACorrectedFileCompletesIt() {
        String yaml = """
                name: mend
                phases:
                  - name: first
                    items: [a, b, c]
                    allow_failures: 1
                    run: test $ITEM != %s; echo "first $ITEM" | tee -a ran >> "$LOCKSTEP_OUTPUT"
                  - name: second
                    follows: first
                    run: echo "second after $(< "$LOCKSTEP_INPUTS/first")" | tee -a ran >> "$LOCKSTEP_OUTPUT"
                  - name: count
                    inputs: second
                    run: test $(wc -l < "$LOCKSTEP_INPUTS/second") = 3
                """;
        TestJob job = CLUSTER.submit("mend", yaml.formatted("b")).fails();
        assertThat(job.tasks("second"))
                .map(TaskStatus::state)
                .containsExactly(TaskState.SUCCEEDED, TaskState.SKIPPED, TaskState.SUCCEEDED);

        job.command(
                        "retry",
                        "--file",
                        job.write("mended.yaml", yaml.formatted("none")).toString())
                .succeeds();

        assertThat(job.succeeds().output("second"))
                .containsExactly("second after first a", "second after first b", "second after first c");
        assertThat(job.lines("ran")).hasSize(6).doesNotHaveDuplicates();
    }

    @Test
    void theBranchesOfADiamondRunSideBySideUnlessTheirConditionRulesThemOut() {
        TestJob job = CLUSTER.submit("diamond", """
                phases:
                  - name: changed
                    run: echo code >> "$LOCKSTEP_OUTPUT"
                  - name: build
                    needs: changed
                    if: {changed: code}
                    run: touch building; await linting; echo built >> "$LOCKSTEP_OUTPUT"
                  - name: lint
                    needs: []
                    if: changed
                    run: touch linting; await building; echo linted >> "$LOCKSTEP_OUTPUT"
                  - name: manual
                    needs: changed
                    if: {changed: docs}
                    run: echo written >> "$LOCKSTEP_OUTPUT"
                  - name: package
                    inputs: [build, lint, manual]
                    run: cat "$LOCKSTEP_INPUTS"/{build,lint,manual} >> "$LOCKSTEP_OUTPUT"
                """).succeeds();

        assertThat(job.phase("manual").state()).isEqualTo(PhaseState.SKIPPED);
        assertThat(job.output("package")).containsExactly("built", "linted");
    }
}
