package dev.lockstep.cli.files;

import static dev.lockstep.cli.harness.Sandbox.eventually;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.LockstepClient;
import dev.lockstep.files.TestFiles;
import dev.lockstep.value.Limits;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Agents whose artifact store is a folder, and one that has no store and a small cache. */
class SharedFolderIT extends FilesFixture {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @Override
    InProcessCluster cluster() {
        return CLUSTER;
    }

    @Test
    void filesAreKeptOnceOutlastTheirMakerAndReachAnAgentWithoutTheStore() throws Exception {
        Path store = Files.createDirectory(path("store"));
        CLUSTER.setStorage(new StorageSettings(store.toString(), 0));
        startAgents(CLUSTER);
        CLUSTER.setStorage(new StorageSettings(null, Limits.MIB));
        CLUSTER.startAgents(worker("d", 1).withLabel("on", "d"));
        for (int file = 0; file < 5; file++) {
            TestFiles.write(path("shared/in/" + file), TestFiles.noise(400_000, file));
        }
        TestJob job = submit("shared", """
                phases:
                  - {name: make, each_file: in/*, labels: {on: b}, artifacts: true, run: cp $ITEM $LOCKSTEP_ARTIFACTS}
                  - {name: read, pause_before: true, inputs: [make], labels: {on: d}, run: cat $LOCKSTEP_INPUTS/make.files/*/* | wc -c >> $LOCKSTEP_OUTPUT}
                """).awaitWaiting("resume");
        CLUSTER.stopAgent("b");
        job.command("resume").succeeds();

        assertThat(job.succeeds().output("read")).containsExactly("2000000");
        assertThat(holdersOf(job)).isEmpty();
        assertThat(TestFiles.filesIn(CLUSTER.agentFolder("d")).stream()
                        .filter(file -> file.toString().contains("/cached-"))
                        .mapToLong(file -> file.toFile().length())
                        .sum())
                .isBetween(400_000L, (long) Limits.MIB);
        try (LockstepClient client = CLUSTER.client()) {
            client.fetch(job.id(), "make", path("out"));
        }
        assertThat(TestFiles.describe(path("out"))).isEqualTo(TestFiles.describe(path("shared/in")));

        job.command("delete").succeeds();
        eventually("an empty store").untilAsserted(() -> assertThat(store).isEmptyDirectory());
    }
}
