package dev.lockstep.cli.logs;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.lockstep.cli.common.Logging;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.InProcessCommand;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.logs.JobLog;
import dev.lockstep.logs.LogAccess;
import dev.lockstep.logs.LogChunk;
import dev.lockstep.logs.LogQuery;
import dev.lockstep.logs.Logs;
import dev.lockstep.logs.MissingLogs;
import dev.lockstep.store.Jobs;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Logs that are fetched from agents over HTTP. */
class RemoteLogsIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void startAgents() throws Exception {
        CLUSTER.startAgents(
                coordinator("chief"),
                worker("a", 2),
                worker("b", 2).withLabel("disk", "small").withLogLimit(8 * Limits.MIB));
    }

    @Test
    void aTaskIsFollowedFromBeforeItStartsThroughARetryOnAnotherWorker() {
        TestJob job = CLUSTER.submit("moving", """
                phases:
                  - {name: first, run: await start}
                  - name: work
                    retries: 1
                    retry_delay: 1ms
                    run: |
                      printf "on $LOCKSTEP_WORKER..."; await "go-$LOCKSTEP_ATTEMPT"; echo " over"
                      (( LOCKSTEP_ATTEMPT == 2 ))
                  - {name: last, run: await never}
                """);
        InProcessCommand follower = CLUSTER.startCommand("logs", job.id(), "work", "-f");

        job.touch("start");
        follower.awaitText("...");
        job.touch("go-1");
        follower.awaitText("over\non");
        job.touch("go-2");

        Result followed = follower.await().succeeds();
        assertThat(followed.lines()).containsExactlyInAnyOrder("on a... over", "on b... over");
        assertThat(followed.err()).contains("work[0] attempt 2");
    }

    @Test
    void manyTasksComeInOrderFromTwoFilesOnEachWorker() {
        TestJob job = CLUSTER.submit("many", "phases: [{name: say, count: 200, run: [printenv, LOCKSTEP_INDEX]}]");

        assertThat(job.succeeds().command("logs").succeeds().lines())
                .containsExactlyElementsOf(Lists.transform(
                        job.tasks("say"), task -> "say[%1$d] %2$s | %1$d".formatted(task.index(), task.worker())));
        String folder =
                new Jobs(CLUSTER.tree()).find(job.id()).orElseThrow().header().folder();
        assertThat(JobLog.jobsFolder(CLUSTER.agentFolder("a"))
                        .resolve(folder)
                        .toFile()
                        .list())
                .hasSize(2);
    }

    @Test
    void aHugeLineArrivesWholeWithItsSecretsMasked() {
        CLUSTER.write("secrets/TOKEN", "hunter2");
        TestJob job = CLUSTER.submit("huge", """
                phases:
                  - name: say
                    count: 2
                    secrets: TOKEN
                    run: awk 'BEGIN { while (i++ < 300000) printf "é%s", ENVIRON["TOKEN"] }'
                """).succeeds();
        String line = "é***".repeat(300_000);

        assertThat(job.command("logs", "say", "1").succeeds().out()).isEqualTo(line);
        assertThat(job.command("logs").succeeds().lines())
                .map(text -> text.substring(text.indexOf("| ") + 2))
                .containsExactly(line, line);
    }

    @Test
    void pastTheLimitTheHeadAndTheTailAreKeptAndTheGapIsMarked() {
        TestJob job = CLUSTER.submit("long", "phases: [{name: say, labels: {disk: small}, run: seq 3000000}]");

        String log = job.succeeds().command("logs").succeeds().out();

        assertThat(log.length()).isBetween(8 * Limits.MIB, 8 * Limits.MIB + 200);
        assertThat(log.lines().filter(line -> line.contains("lockstep")))
                .singleElement()
                .asString()
                .contains("omitted", "8 MiB");
        assertThat(log.substring(0, 4) + log.substring(log.length() - 8)).isEqualTo("1\n2\n3000000\n");
        assertThat(job.command("logs", "--tail", "2").succeeds().lines()).containsExactly("2999999", "3000000");
    }

    @Test
    void theWrongKeyFetchesNoLogs() throws IOException {
        TestJob job = CLUSTER.submit("private", "phases: [{name: say, run: echo confidential}]")
                .succeeds();
        ClusterKey other = ClusterKey.generate(CLUSTER.folder().resolve("other.key"));
        List<LogChunk> fetched = new ArrayList<>();

        List<MissingLogs> missing = new Logs(CLUSTER.tree(), new LogAccess(CLUSTER.folder(), false, other, null))
                .read(job.id(), LogQuery.ALL, fetched::add);

        assertThat(fetched).isEmpty();
        assertThat(missing)
                .singleElement()
                .extracting(MissingLogs::reason)
                .asString()
                .contains("access denied");
    }

    @Test
    void aTasksTextCannotForgeALineOrMoveTheCursor() {
        Logging.progressTo(CLUSTER.folder().resolve("coordinator.log"), false);
        TestJob job = CLUSTER.submit("forger", """
                phases:
                  - name: say
                    items: ["item\\nFORGED\\e[2J"]
                    run: |
                      printf '50%% busy\\033[1AFORGED\\b\\n' >> "$LOCKSTEP_PROGRESS"
                      printf 'last\\rFORGED\\033[2J\\n'
                      await go; false
                """);
        Sandbox.eventually("the progress")
                .until(() -> CLUSTER.read("coordinator.log").contains("busy"));
        String running = job.command("status").succeeds().out();
        job.touch("go").fails();

        assertThat(List.of(
                        running,
                        job.command("status").succeeds().out(),
                        job.command("tasks").succeeds().out(),
                        CLUSTER.read("coordinator.log")))
                .allSatisfy(text -> assertThat(text).contains("FORGED").doesNotContain("\nFORGED", "\033", "\r", "\b"));
    }
}
