package dev.lockstep.cli.validate;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Sandbox;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ValidateIT {
    private static final String JOB = """
            params: {SHARDS: 4, ROUNDS: }
            priority: 2
            phases:
              - {name: list, run: ls, lock: db, on_lost: fail}
              - name: train
                repeat: $ROUNDS
                until: step
                phases:
                  - {name: step, run: x, count: $SHARDS, matrix: {RATE: [1, 2]}, gang: true, resources: {memory: 4g}}
              - {name: send, run: x, items_from: list, inputs: [step], retries: 2, retry_on: [75], allow_failures: 2.5%}
            """;

    @RegisterExtension
    private final Sandbox sandbox = new Sandbox();

    @Test
    void printsThePlanOfAJobOnStandardInputAndStoresNothing() {
        sandbox.write("job.yaml", JOB);

        assertThat(sandbox.shell("lockstep validate - -p ROUNDS=9 < job.yaml")
                        .succeeds()
                        .out())
                .isEqualTo("""
                stdin is valid: job stdin, 3 phases
                  SHARDS=4
                  ROUNDS=9
                  priority 2

                PHASE   TASKS               RULES
                list    1                   lock db, at most once
                train   loop                until step says done, at most 9 rounds
                  step  8 over RATE         gang, memory=4 GiB
                send    1 per line of list  reads step, 2 retries on exit 75, 2.5% may fail
                """);
        assertThat(sandbox.dataDir()).doesNotExist();
    }

    @Test
    void checksEveryFileAndReportsEachAsJson() {
        sandbox.write("bad.yaml", "phases:\n  - {name: a, run: x, retires: 1}\n");
        sandbox.write("good.yaml", JOB);

        Result result = sandbox.run("validate", "bad.yaml", "gone.yaml", "good.yaml", "-o", "json")
                .exits(2);

        assertThat(result.err().lines())
                .containsExactly(
                        "bad.yaml:2:23: unknown key 'retires' in a phase; did you mean 'retries'?",
                        "lockstep: cannot read gone.yaml: no such file or folder");
        JsonNode json = result.json();
        assertThat(json.findValuesAsText("valid")).containsExactly("false", "false", "true");
        assertThat(json.at("/0/problems/0/column").asInt()).isEqualTo(23);
        assertThat(json.at("/2/plan").findValuesAsText("tasks")).containsExactly("1", "8", "null");
        assertThat(json.at("/2/plan/required_params/0").asText()).isEqualTo("ROUNDS");
        assertThat(json.at("/2/plan/loops/0/repeat").isNull()).isTrue();
    }

    @Test
    void warnsWithoutRefusingAndPrintsTheNextFiveRunsAndTheGraph() {
        sandbox.write("job.yaml", """
                schedule: {cron: 0 30 6 L * ?, timezone: Asia/Kolkata}
                phases: [{name: a, run: x, items: [100-120], needs: []}]
                """);

        Result text = sandbox.run("validate", "job.yaml").succeeds();
        JsonNode json =
                sandbox.run("validate", "job.yaml", "-o", "json").succeeds().json();

        assertThat(text.err()).startsWith("job.yaml:2:36: warning: '100-120' is one value, not a range");
        assertThat(text.out().lines().filter(line -> line.matches("  runs at .*-(28|29|30|31)T06:30:00\\+05:30")))
                .hasSize(5)
                .doesNotHaveDuplicates()
                .isSorted();
        assertThat(text.out()).endsWith("\nGRAPH  PHASE  STARTS\n*      a      at once\n");
        assertThat(json.at("/0/warnings/0/column").asInt()).isEqualTo(36);
        assertThat(json.at("/0/plan/next_runs")).hasSize(5);
    }

    @Test
    void refusesBombsAndEndlessInputInASmallHeap() {
        String phase = "phases: [{name: a, run: x}]\n";
        sandbox.write("aliases.yaml", bomb("[*a%1$d, *a%1$d, *a%1$d]") + phase);
        sandbox.write("merges.yaml", bomb("{<<: [*a%1$d, *a%1$d]}") + phase);
        sandbox.write("items.yaml", "phases: [{name: a, run: x, items_file: /dev/fd/3}]");
        sandbox.write("files.yaml", "files: [huge]\n" + phase);

        Result result = sandbox.shell("""
                        truncate -s 11G huge
                        yes '# more' | JAVA_TOOL_OPTIONS=-Xmx48m lockstep validate aliases.yaml merges.yaml items.yaml files.yaml - \\
                          3< <(yes an item that never ends)
                        """)
                .isRefused(
                        "stdin:1:1: the job file is over the limit of 4 MiB",
                        "/dev/fd/3: it is over the limit of 64 MiB",
                        "over the limit of 10 GiB");
        assertThat(result.err())
                .containsPattern("aliases.yaml:.* 4 MiB once its aliases are expanded")
                .containsPattern("merges.yaml:.* 4 MiB once its aliases are expanded");
    }

    @Test
    void readsTheLargestItemsFileInAHeapOfAboutTwiceItsSize() {
        sandbox.write("job.yaml", "phases: [{name: a, run: x, items_file: list}]");

        Result result = sandbox.shell("""
                yes 12345 | head -n 10000000 > list
                JAVA_TOOL_OPTIONS=-Xmx128m lockstep validate job.yaml
                """);

        assertThat(result.succeeds().out()).contains("10,000,000");
    }

    private static String bomb(String level) {
        return IntStream.range(0, 100)
                .mapToObj(below -> "x-%1$d: &a%1$d %2$s\n".formatted(below + 1, level.formatted(below)))
                .collect(Collectors.joining("", "x-0: &a0 {A: b}\n", ""));
    }
}
