package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.connection.Ports;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RunIT {
    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    @Test
    void wordcountAgreesWithWcAndCanBeInspectedAfterwards() {
        Result run = sandbox.run(
                        "run", Sandbox.ROOT.resolve("job-specs/wordcount.yaml").toString())
                .succeeds();

        Result wc = sandbox.shell("find '" + Sandbox.ROOT + "/docs' -name '*.md' -exec cat {} + | wc -w");
        assertThat(run.out()).isEqualTo(wc.out()).isNotEqualTo("0\n");
        assertThat(run.err())
                .contains("count: succeeded", "wordcount-1 succeeded")
                .doesNotContain("\033");
        assertThat(sandbox.run("output", "wordcount").succeeds().out()).isEqualTo(run.out());
        JsonNode tasks = sandbox.run("-o", "json", "tasks", "wordcount-1", "count")
                .succeeds()
                .json();
        assertThat(tasks).isNotEmpty().allSatisfy(task -> {
            assertThat(task.get("item").asText()).endsWith(".md");
            assertThat(task.get("state").asText()).isEqualTo("succeeded");
            assertThat(task.get("worker").asText()).isEqualTo("local-1");
            assertThat(task.get("exit_code").asInt(-1)).isZero();
            assertThat(Instant.parse(task.get("ended_at").asText()))
                    .isAfterOrEqualTo(task.get("started_at").asText());
        });
        assertThat(sandbox.dataDir().resolve("run/coordinator.log")).content().contains("wordcount-1", "total");
    }

    @Test
    void valuesArriveByteForByteAndMisbehavingTasksHangNothing() {
        String value = "żółć 日本 '\"$(touch ran) `x` \\n ${HOME} =";
        sandbox.write("unruly.yaml", """
            params: {VALUE: }
            phases:
              - name: unruly
                min_workers: 2
                tasks:
                  - {name: loud, run: seq 500000}
                  - {name: reader, run: cat}
                  - {name: parent, run: sleep 1000 &}
              - {name: none, count: 0, run: exit 1}
              - name: last
                run: |
                  printf '%s\\n' "$VALUE" "$LC_ALL" >> "$LOCKSTEP_OUTPUT"
                  cd / && lockstep workers | grep -c local- >> "$LOCKSTEP_OUTPUT"
                  seq 100000 >> "$LOCKSTEP_OUTPUT"
            """);
        sandbox.write("value", value);

        Result run = sandbox.shell("""
            export LC_ALL=C LOCKSTEP_ZK=127.0.0.1:%d
            lockstep run - --workers 2 -p "VALUE=$(cat value)" < unruly.yaml > whole || exit
            head -3 whole
            """.formatted(Ports.free())).succeeds();

        assertThat(run.lines()).containsExactly(value, "C", "2");
        assertThat(sandbox.folder().resolve("ran")).doesNotExist();
        Result head = sandbox.shell("LC_ALL=C lockstep output stdin | head -1");
        assertThat(head.lines()).containsExactly(value);
        assertThat(head.err()).isEmpty();
    }

    @Test
    void aFailureShowsItsTaskAndRetryRunsOnlyWhatIsLeft() {
        String job = """
            params: {KIND: green}
            phases:
              - name: work
                items: [apple, pear, plum]
                fail_fast: false
                run: |
                  echo "$ITEM" >> started
                  if [ "$ITEM" = %s ]; then echo "no ${ITEM}s today" >&2; exit 7; fi
                  echo "$KIND $ITEM" >> "$LOCKSTEP_OUTPUT"
            """;
        sandbox.write("fruit.yaml", job.formatted("pear"));

        Result failed = sandbox.run("run", "fruit.yaml", "-p", "KIND=very ripe").exits(1);
        sandbox.run("retry", "fruit").isRefused("lockstep run FILE --retry");
        sandbox.write("fruit.yaml", job.formatted("nothing"));
        JsonNode retried = sandbox.run("run", "fruit.yaml", "--retry", "-o", "json")
                .succeeds()
                .json();

        assertThat(failed.out()).isEmpty();
        assertThat(failed.err())
                .contains(
                        "work[1] pear failed on local-1: exit 7",
                        "no pears today",
                        "lockstep run fruit.yaml -p 'KIND=very ripe' --retry");
        assertThat(retried.get("id").asText()).isEqualTo("fruit-1");
        assertThat(retried.get("output"))
                .extracting(JsonNode::asText)
                .containsExactly("very ripe apple", "very ripe pear", "very ripe plum");
        assertThat(sandbox.read("started").lines()).containsExactlyInAnyOrder("apple", "pear", "pear", "plum");
    }

    @Test
    void ctrlCCancelsThenASecondStopsTheCleanUpAndNoProcessIsLeft() {
        sandbox.write("long.yaml", """
            phases:
              - {name: work, run: touch working; sleep 1000}
              - {name: tidy, when: always, run: touch tidying; sleep 1000}
            """);
        Running run = sandbox.start("run", "long.yaml");
        sandbox.awaitFile("working");
        sandbox.run("run", "long.yaml").isRefused("another 'lockstep run'");
        List<ProcessHandle> processes = new ArrayList<>(run.descendants());

        run.signal("INT");
        sandbox.awaitFile("tidying");
        processes.addAll(run.descendants());
        Result end = run.signal("TERM").await().exits(1);

        assertThat(end.err()).contains("long-1 cancelled");
        assertThat(processes).isNotEmpty().noneMatch(process -> Sandbox.isRunning(process.pid()));
    }

    @Test
    void aKilledRunContinuesOnlyWithRetry() {
        sandbox.write("steps.yaml", """
            phases:
              - {name: first, run: echo once >> firsts}
              - name: second
                run: if [ -e reached ]; then echo done >> "$LOCKSTEP_OUTPUT"; else touch reached; sleep 1000; fi
            """);
        Running run = sandbox.start("run", "steps.yaml");
        sandbox.awaitFile("reached");
        run.kill();

        sandbox.run("wait", "steps").isRefused("interrupted", "--retry");
        Result retried = sandbox.run("run", "steps.yaml", "--retry").succeeds();

        assertThat(retried.out()).isEqualTo("done\n");
        assertThat(sandbox.read("firsts")).isEqualTo("once\n");
    }

    @Test
    void aTerminalGetsLiveBarsWithProgressAndAnEta() {
        sandbox.write("slow.yaml", """
            phases:
              - name: work
                run: echo '1/4 warming up' >> "$LOCKSTEP_PROGRESS"; until [ -e go ]; do sleep 0.05; done
            """);
        String command = "'" + Sandbox.LAUNCHER + "' run slow.yaml";
        Running terminal =
                sandbox.startProgram(Map.of("TERM", "xterm"), List.of("script", "-qefc", command, "/dev/null"));

        terminal.awaitText("25% warming up").awaitText("ETA");
        sandbox.write("go", "");

        assertThat(terminal.await().succeeds().out())
                .contains("\033[2K", "█".repeat(5) + "\033", "█".repeat(20), "1/1");
    }
}
