package dev.lockstep.cli.jobs;

import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.logs.JobLog;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Schedules;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Bytes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job with unreadable stored data does not break listings, and can be deleted. */
class UnreadableJobIT {
    private static final Bytes NONSENSE = Bytes.of("{nonsense");

    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(coordinator("boss"), worker("north", 2));
    }

    @ParameterizedTest
    @ValueSource(strings = {"record", "bundle", "run"})
    void aJobIsListedShownAndDeleted(String damaged) throws Exception {
        TestJob job = CLUSTER.submit(damaged, "phases: [{name: a, run: echo why; exit 1}]")
                .fails();
        JobHeader header =
                new Jobs(CLUSTER.tree()).withId(job.id()).orElseThrow().header();
        String path = switch (damaged) {
            case "record" -> Jobs.path(header.number());
            case "bundle" -> Layout.BUNDLES + "/" + header.bundle().token();
            default ->
                Jobs.path(new Jobs(CLUSTER.tree())
                        .endedRuns(header.number())
                        .get(0)
                        .runId());
        };
        CLUSTER.tree().commit(List.of(Op.update(path, NONSENSE)));

        assertThat(CLUSTER.command("jobs").succeeds().lines())
                .anySatisfy(line -> assertThat(line).contains(job.id(), "failed", "cannot be read"));
        assertThat(job.command("status").succeeds().out()).contains("failed", "cannot be read");
        job.command("tasks").isRefused(job.id(), "cannot be read");
        job.command("output").isRefused(job.id(), "cannot be read");
        job.command("delete").succeeds();
        job.command("status").isRefused("no job");
        Sandbox.eventually("the removal of its logs")
                .until(() -> Files.notExists(
                        JobLog.jobsFolder(CLUSTER.agentFolder("north")).resolve(header.folder())));
    }

    @Test
    void aRunningJobWhoseBundleIsDamagedCanBeCancelled() throws Exception {
        TestJob job = CLUSTER.submit("live", "phases: [{name: a, run: await never}]")
                .await(status -> status.phases().get(0).running() > 0);
        JobHeader header =
                new Jobs(CLUSTER.tree()).withId(job.id()).orElseThrow().header();
        CLUSTER.tree()
                .commit(List.of(Op.update(Layout.BUNDLES + "/" + header.bundle().token(), NONSENSE)));

        assertThat(CLUSTER.command("workers").succeeds().out()).contains("north");
        job.command("cancel").succeeds();
        assertThat(job.command("wait").exits(1).out()).contains("cancelled", "cannot be read");
    }

    @Test
    void aScheduleWithAnUnknownZoneIsListed() throws Exception {
        Path file = CLUSTER.write(
                "yearly.yaml",
                "{schedule: {cron: 0 0 29 2 *, timezone: Europe/Paris}, phases: [{name: a, run: 'true'}]}");
        CLUSTER.command("schedule", "add", file.toString()).succeeds();
        CLUSTER.command("schedule", "pause", "yearly").succeeds();
        String path = Schedules.path("yearly");
        String stored = CLUSTER.tree().read(path).orElseThrow().data().text();
        CLUSTER.tree().commit(List.of(Op.update(path, Bytes.of(stored.replace("Europe/Paris", "Europe/Atlantis")))));

        assertThat(CLUSTER.command("schedule", "list", "-o", "json")
                        .succeeds()
                        .json()
                        .at("/0/problem")
                        .asText())
                .contains("Europe/Atlantis");
        CLUSTER.command("schedule", "remove", "yearly").succeeds();
    }
}
