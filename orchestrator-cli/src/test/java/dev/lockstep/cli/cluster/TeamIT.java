package dev.lockstep.cli.cluster;

import static dev.lockstep.cli.harness.Sandbox.eventually;
import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.InProcessCommand;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.JobState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.value.HostName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What a team needs of one cluster: to see what ran and who did it, and to steer it. */
class TeamIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(coordinator("boss"), worker("w", 3), worker("leaver", 0));
    }

    private static JsonNode json(String... arguments) {
        return CLUSTER.command(Lists.asList("-o", "json", arguments).toArray(String[]::new))
                .succeeds()
                .json();
    }

    @Test
    void aRerunHasTheStoredFilesAndNewParametersEvenAfterTheFirstJobIsDeleted() throws IOException {
        Path data = CLUSTER.write("again/in/a.txt", "sent\n");
        CLUSTER.write("again/tool.sh", "echo \"$WORD $(cat \"$ITEM\")\"\n");
        String source = """
                # A comment.
                params: {WORD: one, N: 1, GLOB: in/*.txt}
                files: tool.sh
                phases:
                  - {name: each, each_file: $GLOB, run: 'bash tool.sh >> "$LOCKSTEP_OUTPUT"'}
                  - {name: more, count: $N, run: 'true'}
                """;
        String first = CLUSTER.command(
                        "submit", CLUSTER.write("again/again.yaml", source).toString(), "--wait")
                .succeeds()
                .lines()
                .get(0);
        Files.delete(data);

        CLUSTER.command("rerun", first, "-p", "GLOB=*").isRefused("a rerun has only the files that were sent");
        CLUSTER.command("rerun", first, "-p", "WROD=two").isRefused("'params' does not declare");
        String second = json("rerun", first, "-p", "WORD=two", "-p", "N=3", "--wait")
                .path("id")
                .asText();
        CLUSTER.command("delete", first).succeeds();
        TestJob third = CLUSTER.job(
                        "again",
                        CLUSTER.command("rerun", "again").succeeds().out().strip())
                .succeeds();

        assertThat(third.output("each")).containsExactly("two sent");
        assertThat(third.phase("more").total()).isEqualTo(3);
        JsonNode shown = json("show", third.id());
        assertThat(shown.path("source").asText()).isEqualTo(source);
        assertThat(shown.path("params").toString()).isEqualTo("{\"GLOB\":\"in/*.txt\",\"N\":\"3\",\"WORD\":\"two\"}");
        assertThat(shown.path("submitted_by").asText()).isEqualTo(HostName.withUser());
        JsonNode history = json("history", "again");
        assertThat(history.findValuesAsText("id")).containsExactly(third.id(), second, first);
        assertThat(history.findValuesAsText("deleted")).containsExactly("false", "false", "true");
        assertThat(history.at("/2/succeeded").asInt()).isEqualTo(2);
        assertThat(json("jobs", "--name", "ag*n", "--since", "1h", "--by", System.getProperty("user.name"))
                        .findValuesAsText("id"))
                .containsExactly(third.id(), second);
        assertThat(json("jobs", "--by", "nobody")).isEmpty();
        eventually("the deleted job's last line")
                .untilAsserted(() -> assertThat(
                                CLUSTER.command("events", first).succeeds().lines())
                        .last()
                        .asString()
                        .endsWith(first + " deleted"));

        Stream.of(second, third.id())
                .forEach(job -> CLUSTER.command("delete", job).succeeds());
        eventually("the removal of both bundles")
                .untilAsserted(() -> assertThat(CLUSTER.agentFolder("w")
                                .resolve("blobs")
                                .toFile()
                                .list())
                        .isNullOrEmpty());
    }

    @Test
    void singleTasksAreCancelledAndRestartedAndTheJobSaysByWhom() {
        CLUSTER.command("pool", "set", "db", "2").succeeds();
        TestJob job = CLUSTER.submit("stuck", """
                phases: [{name: p, count: 4, pool: db, run: 'echo $LOCKSTEP_INDEX.$LOCKSTEP_ATTEMPT >> started; await go'}]
                """).awaitLines("started", 2);
        InProcessCommand events = CLUSTER.startCommand("events", job.id(), "-f", "-o", "json");
        assertThat(json("pool", "list").toString()).isEqualTo("[{\"name\":\"db\",\"size\":2,\"running\":2}]");

        job.command("set", "p", "allow_failures=50%").succeeds();
        CLUSTER.command("task", "cancel", job.id(), "p", "0", "3").succeeds();
        CLUSTER.command("task", "restart", job.id(), "p", "1").succeeds();
        job.awaitLines("started", 4).touch("go").succeeds();

        assertThat(job.lines("started")).containsExactlyInAnyOrder("0.1", "1.1", "1.2", "2.1");
        assertThat(job.tasks("p"))
                .extracting(TaskStatus::reason)
                .containsExactly("the task was cancelled", null, null, "the task was cancelled before it started");
        assertThat(json("show", job.id()).findValuesAsText("action"))
                .containsExactly("set", "task cancel", "task restart");
        assertThat(CLUSTER.command("jobs", "--name", "stuck").out()).contains("2 failed");
        assertThat(job.command("status").out()).contains("(within allow_failures)");
        assertThat(events.await().succeeds().lines())
                .anyMatch(line -> line.contains("task restart p 1, asked by "))
                .last()
                .asString()
                .contains(job.id() + " succeeded after");
    }

    @Test
    void aBackfillRunsEachSlotInOrderAndSoDoesTheScheduleAfterIt() {
        String job = "name: %1$s\nschedule: %2$s\nphases: [{name: p, run: 'echo $LOCKSTEP_SCHEDULED_AT >> %1$s'}]";
        BiFunction<String, String, Result> add = (name, schedule) -> CLUSTER.command(
                "schedule",
                "add",
                CLUSTER.write("slots/" + name + ".yaml", job.formatted(name, schedule))
                        .toString());
        add.apply("load", "{cron: '0 2 1-3 1 *', timezone: Asia/Tokyo}").succeeds();
        add.apply("report", "{after: load}").succeeds();
        add.apply("load", "{after: report}").isRefused("load after report after load");
        CLUSTER.command("schedule", "pause", "load").succeeds();

        assertThat(CLUSTER.command("schedule", "backfill", "load", "--from", "2020-01-01", "--to", "2020-01-03")
                        .succeeds()
                        .out())
                .startsWith("load: 3 runs");
        List<String> slots = Stream.of(1, 2, 3)
                .map(day -> "2020-01-0" + day + "T02:00:00+09:00")
                .toList();
        eventually("three reports")
                .until(() -> CLUSTER.read("slots/report").lines().count() == 3);
        CLUSTER.command("schedule", "run", "load", "--wait").succeeds();
        eventually("a fourth").until(() -> CLUSTER.read("slots/report").lines().count() == 4);

        assertThat(CLUSTER.read("slots/load").lines().limit(3)).containsExactlyElementsOf(slots);
        assertThat(CLUSTER.read("slots/report")).isEqualTo(CLUSTER.read("slots/load"));
        assertThat(json("schedule", "list").at("/0/last_state").asText()).isEqualTo("succeeded");
        Stream.of("load", "report")
                .forEach(name -> CLUSTER.command("schedule", "remove", name).succeeds());
    }

    @Test
    void aWorkerThatWasStoppedIsListedAsHavingLeft() {
        CLUSTER.stopAgent("leaver");

        eventually("its record")
                .untilAsserted(
                        () -> assertThat(CLUSTER.command("workers", "--all").out())
                                .containsPattern("leaver .* left at .*: its agent was stopped"));
        assertThat(json("workers").findValuesAsText("name")).doesNotContain("leaver");
    }

    @Test
    void aCancelledJobSaysSoAndItsCountsAgreeAndARetryKeepsItsStart() {
        TestJob job = CLUSTER.submit("slow", """
                phases: [{name: p, count: 5, kill_grace: 1h, run: 'trap "await go; exit 1" TERM; echo >> started; await go & wait'}]
                """).awaitLines("started", 3);
        Instant started = job.status().startedAt();
        job.command("pause").succeeds();
        job.command("retry").isRefused("is still paused; resume it");

        job.command("cancel").succeeds();
        assertThat(job.command("status").out()).contains("and being cancelled");
        assertThat(CLUSTER.command("jobs", "--name", "slow").out()).contains("cancelling");
        job.touch("go").endsAs(JobState.CANCELLED);

        assertThat(job.command("status").out()).contains("3 cancelled, 2 skipped");
        assertThat(json("tasks", job.id(), "--state", "cancelled")).hasSize(3);
        assertThat(json("tasks", job.id(), "--state", "skipped")).hasSize(2);
        job.command("retry").succeeds();
        assertThat(job.succeeds().status().startedAt()).isEqualTo(started);
    }

    @Test
    void aProgressBarShowsWhileItsLineIsUnfinished() {
        TestJob job = CLUSTER.submit("bar", """
                phases: [{name: p, count: 2, run: 'printf "\\r10%%\\r40%%"; await go; printf "\\r100%%\\n"'}]
                """);
        InProcessCommand logs = CLUSTER.startCommand("logs", job.id(), "-f");

        logs.awaitText("p[1] w | 40%\n").awaitText("p[0] w | 40%\n");
        job.touch("go");

        assertThat(logs.await().succeeds().out()).contains("p[1] w | 100%\n").doesNotContain("\r");
    }
}
