package dev.lockstep.cli.language;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.io.MoreFiles;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.PhaseState;
import dev.lockstep.client.TaskStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Which tasks a phase has, and what each of them sees. */
class TaskIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(coordinator("chief"), worker("a", 2), worker("b", 2));
    }

    @Test
    void everyFanOutGivesItsTasksInIndexOrder() {
        CLUSTER.write("fans/lines.txt", "\uFEFFfirst\r\n\r\n two words \r\nlast");
        TestJob job = CLUSTER.submit("fans", """
            params: {N: 3, LIST: lines.txt}
            defaults:
              run: echo "$LOCKSTEP_INDEX/$LOCKSTEP_COUNT ${ITEM-none}|$X$Y" >> "$LOCKSTEP_OUTPUT"
            phases:
              - {name: single}
              - {name: counted, count: $N}
              - {name: listed, items: [010, 1.10, no, "$(false) 'é'"]}
              - {name: filed, items_file: $LIST}
              - {name: source, count: 2, run: 'printf "\\n  \\nline $LOCKSTEP_INDEX" >> "$LOCKSTEP_OUTPUT"'}
              - {name: derived, items_from: source, matrix: {X: [p, q]}}
              - {name: grid, matrix: {Y: [1, 2], X: [p, q]}}
              - {name: everywhere, each_worker: true, min_workers: 2}
              - name: mixed
                tasks:
                  - {name: text, run: echo "text $X" >> "$LOCKSTEP_OUTPUT", env: {X: own}}
                  - {name: direct, run: [sh, -c, 'echo "$0" >> "$LOCKSTEP_OUTPUT"', $X]}
            """).succeeds();

        assertThat(job.output("single")).containsExactly("0/1 none|");
        assertThat(job.output("counted")).containsExactly("0/3 none|", "1/3 none|", "2/3 none|");
        assertThat(job.output("listed")).containsExactly("0/4 010|", "1/4 1.10|", "2/4 no|", "3/4 $(false) 'é'|");
        assertThat(job.output("filed")).containsExactly("0/3 first|", "1/3  two words |", "2/3 last|");
        assertThat(job.output("derived"))
                .containsExactly("0/4 line 0|p", "1/4 line 0|q", "2/4 line 1|p", "3/4 line 1|q");
        assertThat(job.output("grid")).containsExactly("0/4 none|p1", "1/4 none|q1", "2/4 none|p2", "3/4 none|q2");
        assertThat(job.output("everywhere")).containsExactly("0/2 none|", "1/2 none|");
        assertThat(job.tasks("everywhere")).map(TaskStatus::worker).containsExactly("a", "b");
        assertThat(job.output("mixed")).containsExactly("text own", "$X");
        assertThat(job.tasks("mixed")).map(TaskStatus::item).containsExactly("text", "direct");
    }

    @Test
    void aTaskGetsItsVariablesAndNarrowerScopesOverrideWiderOnes() {
        CLUSTER.write("vars/sub/marker", "");
        TestJob job = CLUSTER.submit("vars", """
            description: Shows its variables
            params: {FROM_PARAM: param}
            env: {A: job, B: job, C: job}
            defaults:
              env: {B: defaults, C: defaults}
            phases:
              - name: show
                env: {C: phase}
                run: env >> "$LOCKSTEP_OUTPUT"
              - {name: elsewhere, workdir: sub, run: ls >> "$LOCKSTEP_OUTPUT"}
              - name: interpreted
                shell: awk -f
                run: BEGIN { print 6 * 7 > ENVIRON["LOCKSTEP_OUTPUT"] }
            """).succeeds();

        assertThat(job.status().description()).isEqualTo("Shows its variables");
        assertThat(job.output("show"))
                .contains("FROM_PARAM=param", "A=job", "B=defaults", "C=phase", "HOME=" + System.getenv("HOME"))
                .contains("LOCKSTEP_JOB=" + job.id(), "LOCKSTEP_PHASE=show", "LOCKSTEP_JOB_STATE=running")
                .contains(
                        "LOCKSTEP_ROUND=0",
                        "LOCKSTEP_ATTEMPT=1",
                        "PWD=" + CLUSTER.folder().resolve("vars"))
                .contains("LOCKSTEP_WORKER=" + job.tasks("show").get(0).worker())
                .noneMatch(line -> line.matches("(ITEM|LOCKSTEP_(PEERS|PORT|SCHEDULED_AT))=.*"));
        assertThat(job.output("elsewhere")).containsExactly("marker");
        assertThat(job.output("interpreted")).containsExactly("42");
    }

    @Test
    void inputsHoldOutputsAndFailuresAndAreEmptyForASkippedPhase() {
        TestJob job = CLUSTER.submit("inputs", """
            phases:
              - name: some
                items: [good, "bad one", fine]
                allow_failures: 1
                run: echo "$ITEM" >> "$LOCKSTEP_OUTPUT"; [[ $ITEM != bad* ]] || exit 9
              - {name: rescue, when: failure, run: echo never >> "$LOCKSTEP_OUTPUT"}
              - {name: none, items_from: rescue, run: exit 1}
              - name: read
                inputs: [some, rescue]
                run: cd "$LOCKSTEP_INPUTS"; cat some some.failed rescue rescue.failed >> "$LOCKSTEP_OUTPUT"
              - {name: tidy, when: always, run: echo tidy >> "$LOCKSTEP_OUTPUT"}
            """).succeeds();

        assertThat(job.command("output").succeeds().lines()).containsExactly("good", "fine", "1\t9\tbad one");
        assertThat(job.phase("rescue").state()).isEqualTo(PhaseState.SKIPPED);
    }

    @Test
    void shippedFilesReachEveryWorkerWithTheirRunBitsAndGoWithTheJob() {
        CLUSTER.writeScript("shipped/bin/greet", "cat data/deep/name");
        CLUSTER.write("shipped/data/deep/name", "world\n");
        CLUSTER.write("shipped/private", "");
        TestJob job = CLUSTER.submit("shipped", """
            files: [bin/greet, data]
            defaults: {each_worker: true, min_workers: 2}
            phases:
              - name: use
                run: |
                  [[ ! -e private && ! -x data/deep/name ]]
                  bin/greet | tee made >> "$LOCKSTEP_OUTPUT"
                  mkdir -p locked/in; chmod 500 locked
              - {name: kept, run: test -s made; pwd >> "$LOCKSTEP_OUTPUT"}
              - {name: away, workdir: /, run: cd "$LOCKSTEP_FILES"; bin/greet >> "$LOCKSTEP_OUTPUT"}
            """).succeeds();

        assertThat(job.output("use")).containsExactly("world", "world").isEqualTo(job.output("away"));
        List<Path> homes = job.output("kept").stream().map(Path::of).toList();
        assertThat(homes.get(0)).startsWith(CLUSTER.agentFolder("a"));
        assertThat(homes.get(1)).startsWith(CLUSTER.agentFolder("b"));

        job.command("delete").succeeds();
        Sandbox.eventually("the removal of the job's folders")
                .until(() -> homes.stream().noneMatch(home -> Files.exists(home.getParent())));
    }

    @Test
    void aJobWhoseFolderIsMissingRunsInTheAgentsDataFolder() throws IOException {
        CLUSTER.command("gate", "close", "moved").succeeds();
        TestJob job =
                CLUSTER.submit("moved", "phases: [{name: where, gate: moved, run: 'pwd >> \"$LOCKSTEP_OUTPUT\"'}]");
        MoreFiles.deleteRecursively(CLUSTER.folder().resolve("moved"));
        CLUSTER.command("gate", "open", "moved").succeeds();

        assertThat(Path.of(job.succeeds().output("where").get(0))).startsWith(CLUSTER.dataDir());
    }

    @Test
    void aSecretReachesItsTaskAndIsNeitherLoggedNorStored() {
        CLUSTER.write("secrets/TOKEN", "hunter2-é\n");
        TestJob job = CLUSTER.submit("secret", """
            phases:
              - {name: without, run: 'test -z "$TOKEN"'}
              - name: leak
                secrets: TOKEN
                count: 2
                allow_failures: 1
                run: |
                  printf %s "$TOKEN" > "seen-$LOCKSTEP_INDEX"
                  echo "token $TOKEN!" | tee -a "$LOCKSTEP_OUTPUT" "$LOCKSTEP_PROGRESS"
                  exit "$LOCKSTEP_INDEX"
            """).succeeds();

        assertThat(job.lines("seen-0")).containsExactly("hunter2-é");
        assertThat(job.output("leak")).containsExactly("token ***!");
        assertThat(job.command("logs", "leak", "0").succeeds().lines()).containsExactly("token ***!");
        TaskStatus failed = job.tasks("leak").get(1);
        assertThat(failed.lastLines()).isEqualTo(failed.progress().message()).isEqualTo("token ***!");
    }

    @Test
    void aTaskThatCannotStartOrCannotBeAcceptedSaysWhy() {
        TestJob job = CLUSTER.submit("faulty", """
            defaults: {allow_failures: 100%}
            phases:
              - {name: folder, workdir: /no/such/folder, run: 'true'}
              - {name: program, run: [no-such-program]}
              - {name: interpreter, shell: no-such-shell, run: anything}
              - {name: secret, secrets: ABSENT, run: 'true'}
              - {name: pipe, run: yes | head -1}
              - {name: signal, run: kill -SEGV $$}
              - {name: bulk, run: truncate -s 65M "$LOCKSTEP_OUTPUT"}
              - {name: odd, run: 'printf "a\\0b\\n%070000d\\n" 0 >> "$LOCKSTEP_OUTPUT"'}
              - {name: items, items_from: odd, run: 'true'}
            """).succeeds();

        assertThat(reason(job, "folder", 0)).contains("/no/such/folder");
        assertThat(reason(job, "program", 0)).contains("no-such-program");
        assertThat(reason(job, "interpreter", 0)).contains("no-such-shell");
        assertThat(reason(job, "secret", 0)).contains("needs the secret ABSENT");
        assertThat(reason(job, "pipe", 0)).contains("141", "head");
        assertThat(reason(job, "signal", 0)).contains("SEGV");
        assertThat(reason(job, "bulk", 0)).contains("limit of 64 MiB");
        assertThat(reason(job, "items", 0)).contains("NUL");
        assertThat(reason(job, "items", 1)).contains("limit of 64 KiB");
    }

    @Test
    void progressIsSeenWhileTasksRun() {
        TestJob job = CLUSTER.submit("progress", """
            phases:
              - name: work
                items: [3/4, 50% half way, just words]
                run: printf '1%%\\n%s\\n' "$ITEM" >> "$LOCKSTEP_PROGRESS"; await go
            """);

        Sandbox.eventually("the progress")
                .untilAsserted(() -> assertThat(job.tasks("work"))
                        .extracting(
                                task -> task.progress().fraction(),
                                task -> task.progress().message())
                        .containsExactly(tuple(0.75, null), tuple(0.5, "half way"), tuple(null, "just words")));
        job.touch("go").succeeds();
    }

    private static String reason(TestJob job, String phase, int index) {
        return job.tasks(phase).get(index).reason();
    }

    @Test
    void aSpaceAtTheEndOfAnItemIsKeptWithAWarning() {
        CLUSTER.write("spaced.txt", "one\ntwo \r\n");
        Path file = CLUSTER.write("spaced.yaml", """
            phases: [{name: each, items_file: spaced.txt, run: 'echo "<$ITEM>" >> "$LOCKSTEP_OUTPUT"'}]
            """);

        assertThat(CLUSTER.command("submit", file.toString()).succeeds().err()).contains("each[1] ends in a space");
        assertThat(CLUSTER.job("spaced", "spaced").succeeds().output("each")).containsExactly("<one>", "<two >");
    }
}
