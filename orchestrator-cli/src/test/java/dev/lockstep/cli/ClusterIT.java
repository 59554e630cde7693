package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.LockstepClient;
import dev.lockstep.client.LockstepException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands on a cluster of separate processes. Waits use the Java client, which saves starting a JVM for each. */
class ClusterIT {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static LockstepClient client;

    @BeforeAll
    static void startCluster() {
        CLUSTER.startZooKeeper();
        CLUSTER.launchAgent("south", "--slots", "2", "--label", "zone=south", "--no-coordinator");
        CLUSTER.startAgent("north", "--slots", "2", "--label", "zone=north");
        CLUSTER.agent("south").awaitText(" is ready");
        client = LockstepClient.connect(CLUSTER.address(), CLUSTER.keyFile());
    }

    @AfterAll
    static void disconnect() {
        client.close();
    }

    @Test
    void wordcountRunsOnTheClusterAndTheCoordinatorLogsIt() throws Exception {
        IntStream.range(0, 12).forEach(file -> CLUSTER.write("texts/" + file + ".md", "one two three\n".repeat(file)));
        Path job = Sandbox.ROOT.resolve("job-specs/wordcount.yaml");
        String folder = CLUSTER.folder().resolve("texts").toString();

        String id = CLUSTER.run("submit", job.toString(), "-p", "DIR=" + folder, "--id", "words", "--wait")
                .succeeds()
                .out();

        assertThat(id).isEqualTo("words\n");
        assertThat(CLUSTER.run("output", "words", "-o", "json").succeeds().json())
                .extracting(JsonNode::asText)
                .containsExactly("198");
        assertThat(client.submit(job, Map.of(), "words")).isEqualTo("words");
        assertThat(client.status("words").state()).isEqualTo(JobState.SUCCEEDED);
        Path log = CLUSTER.dataDir().resolve("agents/north/coordinator.log");
        Sandbox.eventually("the log")
                .untilAsserted(() -> assertThat(log).content().containsPattern("words .*total"));
        assertThat(CLUSTER.agent("north").awaitText("total").err()).doesNotContain("org.apache");

        assertThat(WordCountExample.countWords(CLUSTER.address(), CLUSTER.keyFile(), job, folder))
                .isEqualTo(198);
    }

    @Test
    void statusShowsBarrierMembersAndPauseResumeAndCancelControlTheJob() throws Exception {
        String id = submit("steered", """
                phases:
                  - name: hold
                    labels: {zone: south}
                    run: echo '50% half way' >> "$LOCKSTEP_PROGRESS"; until [ -e go ]; do sleep 0.05; done
                  - {name: long, run: touch long; sleep 1000}
                """);
        JsonNode phase = CLUSTER.awaitStatus(id, status -> status.toString().contains("half way"))
                .at("/phases/0");
        assertThat(phase.at("/members/0/worker").asText()).isEqualTo("south");
        assertThat(phase.at("/running_tasks/0/progress/fraction").asDouble()).isEqualTo(0.5);
        assertThat(CLUSTER.run("workers").succeeds().out())
                .containsPattern("north +\\S+ +coordinator +2 +0 +ready +\\w+ +zone=north")
                .containsPattern("south +\\S+ +worker +2 +1 ");
        CLUSTER.run("resume", id).isRefused(id);
        CLUSTER.run("delete", id).isRefused(id);
        assertThat(CLUSTER.run("wait", id, "--timeout", "100ms").exits(124).out())
                .contains("50% half way");

        CLUSTER.run("pause", "steered").succeeds();
        CLUSTER.write("go", "");
        awaitStatus(id, status -> status.phases().get(0).succeeded() == 1);
        assertThat(client.status(id).state()).isEqualTo(JobState.PAUSED);
        assertThat(CLUSTER.folder().resolve("long")).doesNotExist();

        CLUSTER.run("resume", id).succeeds();
        CLUSTER.awaitFile("long");
        CLUSTER.run("cancel", id).succeeds();
        assertThat(CLUSTER.run("watch", id).exits(1).out()).contains(id + " cancelled");
        CLUSTER.run("delete", id).succeeds();
        CLUSTER.run("status", id).isRefused("no job", id);
    }

    @Test
    void retryRunsWhatFailedAndTakesACorrectedFile() throws Exception {
        String job = """
                phases:
                  - {name: each, count: %d, fail_fast: false, run: 'echo $LOCKSTEP_INDEX >> tries; %s'}
                  - {name: after, run: echo reached >> "$LOCKSTEP_OUTPUT"}
                """;
        String id = submit("flawed", job.formatted(3, "[ $LOCKSTEP_INDEX != 1 ]"));
        assertThat(end(id).state()).isEqualTo(JobState.FAILED);
        CLUSTER.run("retry", id).succeeds();
        assertThat(end(id).state()).isEqualTo(JobState.FAILED);
        assertThat(CLUSTER.run("tasks", id, "--state", "failed").succeeds().lines())
                .hasSize(2)
                .last()
                .asString()
                .matches("each +1 +failed .*exit 1");

        CLUSTER.write("flawed.yaml", job.formatted(4, "true"));
        CLUSTER.run("retry", id, "--file", "flawed.yaml").isRefused("each");
        CLUSTER.write("flawed.yaml", job.formatted(3, "true"));
        CLUSTER.run("retry", id, "--file", "flawed.yaml").succeeds();

        assertThat(end(id).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(CLUSTER.read("tries").lines()).containsExactlyInAnyOrder("0", "1", "2", "1", "1");
        assertThatThrownBy(() -> client.cancel(id))
                .isInstanceOfSatisfying(
                        LockstepException.class,
                        refused -> assertThat(refused.kind()).isEqualTo(LockstepException.Kind.REFUSED));
    }

    @Test
    void aDrainOutlastsARestartWhichWorkersWatchShows() throws Exception {
        Running watch = CLUSTER.start("workers", "--watch");
        CLUSTER.run("drain", "west").isRefused("west");
        CLUSTER.run("drain", "south").succeeds();
        watch.awaitText("south");
        CLUSTER.agent("south").stop().succeeds();
        CLUSTER.startAgent("south", "--slots", "2", "--label", "zone=south", "--no-coordinator");

        String id = submit("southern", "phases: [{name: work, labels: {zone: south}, run: 'true'}]");
        awaitStatus(id, status -> String.valueOf(status.waitingFor()).contains("drain"));
        CLUSTER.run("undrain", "south").succeeds();

        assertThat(end(id).state()).isEqualTo(JobState.SUCCEEDED);
        assertThat(watch.awaitText("joined").kill().out())
                .containsSubsequence("present      south", "left         south", "joined       south");
    }

    @Test
    void schedulesAreAddedPausedResumedAndRemoved() {
        CLUSTER.write("yearly.yaml", """
                schedule: {cron: 0 9 1 1 *, timezone: Asia/Tokyo}
                phases: [{name: work, run: 'true'}]
                """);

        Result added =
                CLUSTER.run("schedule", "add", "yearly.yaml", "-o", "json").succeeds();
        assertThat(added.json().get("next_run").asText()).endsWith("-01-01T00:00:00Z");
        CLUSTER.run("schedule", "resume", "yearly").isRefused("not paused");
        CLUSTER.run("schedule", "pause", "yearly").succeeds();
        assertThat(CLUSTER.run("schedule", "list").succeeds().out())
                .containsPattern("yearly +0 9 1 1 \\* +Asia/Tokyo +paused");
        assertThat(CLUSTER.run("schedule", "resume", "yearly").succeeds().out()).contains("runs next at");
        CLUSTER.run("schedule", "remove", "yearly").succeeds();
        CLUSTER.run("schedule", "remove", "yearly").isRefused("no schedule");
    }

    @Test
    void jobsRunSideBySideAndALateWorkerJoinsAnOpenPhase() throws Exception {
        String busy = submit("busy", """
                phases:
                  - name: work
                    count: 3
                    labels: {zone: north}
                    per_worker: 1
                    run: touch "on-$LOCKSTEP_WORKER"; until [ -e on-late ]; do sleep 0.05; done
                """);
        CLUSTER.awaitFile("on-north");
        assertThat(end(submit("quick", "phases: [{name: work, run: 'true'}]")).state())
                .isEqualTo(JobState.SUCCEEDED);
        assertThat(CLUSTER.run("jobs", "--state", "running").succeeds().out())
                .containsPattern(busy + " +running +work \\(1/1\\) +0/3");

        Running late = CLUSTER.startAgent("late", "--label", "zone=north", "--no-coordinator");

        assertThat(end(busy).state()).isEqualTo(JobState.SUCCEEDED);
        late.stop().succeeds();
    }

    private static String submit(String name, String yaml) {
        return client.submit(CLUSTER.write(name + ".yaml", yaml), Map.of());
    }

    private static JobStatus end(String job) throws InterruptedException, TimeoutException {
        return client.waitFor(job, Sandbox.TIMEOUT);
    }

    private static void awaitStatus(String job, Predicate<JobStatus> condition) {
        Sandbox.eventually("a status of " + job).until(() -> client.status(job), condition);
    }
}
