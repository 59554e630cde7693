package dev.lockstep.cli.language;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.cli.harness.WorkerSetup;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OutputsAndInputsIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(WorkerSetup.coordinator("c"), WorkerSetup.worker("w", 2));
    }

    private static List<String> pagesOf(TestJob job) {
        String run = Jobs.path(new RunId(
                new Jobs(CLUSTER.tree()).withId(job.id()).orElseThrow().number(), 1));
        return CLUSTER.tree().children(run).stream()
                .filter(name -> name.startsWith("output."))
                .toList();
    }

    private static List<String> warningsOf(TestJob job, int run) {
        Jobs jobs = new Jobs(CLUSTER.tree());
        return jobs
                .storedRun(new RunId(jobs.withId(job.id()).orElseThrow().number(), run))
                .orElseThrow()
                .counts()
                .warnings()
                .stream()
                .map(TaskCounts.Warning::text)
                .toList();
    }

    @Test
    void noAttemptChangesTheInputsOrTheScriptOfAnother() {
        TestJob job = CLUSTER.submit("private", """
                phases:
                  - name: list
                    run: seq 3 >> "$LOCKSTEP_OUTPUT"
                  - name: read
                    count: 6
                    inputs: [list]
                    shell: bash
                    run: |
                      wc -l < "$LOCKSTEP_INPUTS/list" >> "$LOCKSTEP_OUTPUT"
                      sed -i 1d "$LOCKSTEP_INPUTS/list"
                      sed -i 1d "$0"
                  - name: none
                    count: 6
                    run: |
                      ls -A "$LOCKSTEP_INPUTS" | wc -l >> "$LOCKSTEP_OUTPUT"
                      touch "$LOCKSTEP_INPUTS/mine"
                """).succeeds();

        assertThat(job.output("read")).containsExactly("3", "3", "3", "3", "3", "3");
        assertThat(job.output("none")).containsExactly("0", "0", "0", "0", "0", "0");
    }

    @Test
    void eachTasksOutputIsReadLikeAnItemsFile() {
        TestJob job = CLUSTER.submit("marks", """
                phases:
                  - name: list
                    count: 2
                    run: printf '\\xef\\xbb\\xbfa%s\\r\\n \\r\\nb\\rc' "$LOCKSTEP_INDEX" >> "$LOCKSTEP_OUTPUT"
                  - name: each
                    items_from: list
                    run: echo "<$ITEM>" >> "$LOCKSTEP_OUTPUT"
                """).succeeds();

        assertThat(job.output("each")).containsExactly("<a0>", "<b>", "<c>", "<a1>", "<b>", "<c>");
    }

    @Test
    void outputsComeInIndexOrderWhenABucketExceedsTheReadBuffer() {
        TestJob job = CLUSTER.submit("order", """
                phases:
                  - name: wide
                    count: 100
                    retries: 1
                    retry_delay: 1ms
                    run: |
                      (( LOCKSTEP_INDEX % 9 || LOCKSTEP_ATTEMPT > 1 ))
                      printf "%0$((LOCKSTEP_INDEX == 50 ? 600000 : 60000))d" "$LOCKSTEP_INDEX" >> "$LOCKSTEP_OUTPUT"
                """).succeeds();

        assertThat(job.output("wide"))
                .map(Integer::valueOf)
                .isEqualTo(IntStream.range(0, 100).boxed().toList());
    }

    @Test
    void anOutputThatExceedsThePhasesLimitIsNeverUploaded() {
        TestJob job = CLUSTER.submit("limit", """
                phases:
                  - name: big
                    count: 2
                    parallel: 1
                    run: head -c $((LOCKSTEP_INDEX * 61 + 2))M /dev/zero >> "$LOCKSTEP_OUTPUT"
                """).fails();

        assertThat(job.tasks("big"))
                .last()
                .extracting(TaskStatus::toString)
                .asString()
                .contains("the phase's output passes the limit of 64 MiB");
        assertThat(pagesOf(job)).hasSize(9).allMatch(page -> page.startsWith("output.0."));
        assertThat(CLUSTER.tree().children(Layout.LEASES)).noneMatch(name -> name.startsWith("upload."));
    }

    @Test
    void aGangThatStartsOverReplacesItsPages() {
        TestJob job = CLUSTER.submit("gang", """
                phases:
                  - name: both
                    count: 2
                    gang: true
                    retries: 1
                    retry_delay: 1ms
                    run: |
                      if (( LOCKSTEP_INDEX == 0 )); then printf %0100000d "$LOCKSTEP_ATTEMPT" >> "$LOCKSTEP_OUTPUT"; exit; fi
                      lockstep barrier || (( LOCKSTEP_ATTEMPT > 1 ))
                """).succeeds();

        assertThat(job.output("both")).map(Integer::valueOf).containsExactly(2);
        assertThat(pagesOf(job)).containsExactly("output.0.2.0");
    }

    @Test
    void aMaskedOutputGetsAWarningEvenWhenTheSecretSpansTwoReads() {
        CLUSTER.write("secrets/DB_USER", "sales");
        TestJob job = CLUSTER.submit("masked", """
                defaults: {secrets: DB_USER}
                phases:
                  - name: leaks
                    run: printf '%0131070d%s.csv' 0 "$DB_USER" >> "$LOCKSTEP_OUTPUT"
                  - name: stars
                    run: echo '***' >> "$LOCKSTEP_OUTPUT"
                """).succeeds();

        assertThat(job.output("leaks")).singleElement().asString().endsWith("0***.csv");
        assertThat(warningsOf(job, 1)).containsExactly("a secret in its output was replaced by ***");
        assertThat(warningsOf(job, 2)).isEmpty();
    }

    @Test
    void warnsOfAnEmptyFolderUnlessThePhaseNamesItsOwn() throws IOException {
        Path file =
                CLUSTER.write("gone/gone.yaml", "phases: [{name: a, run: 'true'}, {name: b, workdir: /, run: 'true'}]");
        Submission submission = JobFile.read(file, Map.of());
        Files.delete(file);
        Files.delete(file.getParent());
        TestJob job = CLUSTER.job("gone", new Operations(CLUSTER.tree()).submit(submission, null))
                .succeeds();

        assertThat(warningsOf(job, 1))
                .singleElement()
                .asString()
                .contains("empty folder", file.getParent().toString());
        assertThat(warningsOf(job, 2)).isEmpty();
        assertThat(job.command("logs").succeeds().out()).containsOnlyOnce("empty folder");
    }
}
