package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Opens what released versions have stored. {@code formats/make-fixture} shows what a fixture holds. */
class StoredFormatIT {
    @RegisterExtension
    final Cluster cluster = new Cluster();

    @ParameterizedTest
    @ValueSource(strings = "format-1.tar.gz")
    void opensAReleasedFormatAndRunsItToItsEnd(String fixture) {
        Path archive = Sandbox.ROOT.resolve("orchestrator-cli/src/test/resources/formats/" + fixture);
        cluster.shell("tar --no-same-owner -xzf '%s' -C .. && mv ../cluster.key \"$LOCKSTEP_KEY_FILE\""
                        .formatted(archive))
                .succeeds();
        cluster.startZooKeeper();
        cluster.export("REOPENED", "after");
        cluster.startAgent("old", "--slots", "2", "--retention", "36500d");

        readsTheFinishedJob();
        retriesTheFailedJob();
        finishesTheRunningJob();
        firesTheSchedule();
        takesNewFeaturesOnlyAfterAnUpgrade();
    }

    private void takesNewFeaturesOnlyAfterAnUpgrade() {
        String file = cluster.write("new.yaml", "phases: [{name: work, linger: 1s, run: 'true'}]")
                .toString();
        cluster.run("submit", file).isRefused("needs format 2", "lockstep upgrade");
        Result workers = cluster.run("workers").succeeds();
        assertThat(workers.lines().get(0)).endsWith("FORMAT");
        assertThat(workers.err()).contains("is in format 1", "lockstep upgrade");

        assertThat(cluster.run("upgrade").succeeds().lines()).containsExactly("upgraded from format 1 to format 2");

        assertThat(cluster.run("upgrade", "-o", "json").succeeds().json())
                .hasToString("{\"previous_format\":2,\"format\":2,\"upgraded\":false}");
        cluster.run("submit", file, "--wait").succeeds();
        assertThat(output("finished", "shout")).containsExactly("ONE", "TWO", "THREE");
    }

    private void readsTheFinishedJob() {
        assertThat(output("finished", "shout")).containsExactly("ONE", "TWO", "THREE");
        assertThat(output("finished", "many")).isEqualTo(numbers(0, 599));
        assertThat(output("finished", "large")).isEqualTo(numbers(1, 20_000));
        assertThat(cluster.run("logs", "finished", "shout", "1").succeeds().lines())
                .containsExactly("saw two");
    }

    private void retriesTheFailedJob() {
        assertThat(cluster.run("status", "failed").out()).contains("exit 7", "out of luck");
        cluster.run("retry", "failed").succeeds();
        cluster.run("wait", "failed").succeeds();
        assertThat(output("failed", "work")).containsExactly("0 before", "1 after");
    }

    private void finishesTheRunningJob() {
        cluster.awaitStatus(
                "running", status -> status.path("waiting_for").asText().contains("gate release"));
        cluster.run("gate", "open", "release").succeeds();
        cluster.run("wait", "running").succeeds();
        assertThat(output("running", "together"))
                .containsExactly("shipped", "1.0 before", "1.1 after", "1.2 after", "teal");
    }

    private void firesTheSchedule() {
        Sandbox.eventually("a run of the schedule")
                .until(() -> cluster.run("wait", "scheduled").exitCode() == 0);
        assertThat(output("scheduled", "greet")).containsExactly("hello");
    }

    private List<String> output(String job, String phase) {
        return cluster.run("output", job, phase).succeeds().lines();
    }

    private static List<String> numbers(int first, int last) {
        return IntStream.rangeClosed(first, last).mapToObj(Integer::toString).toList();
    }
}
