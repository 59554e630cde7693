package dev.lockstep.cli.cluster;

import static dev.lockstep.cli.harness.Sandbox.eventually;
import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.InProcessCommand;
import dev.lockstep.cli.harness.TestJob;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Getting a worker empty, for a task or for an operator. */
class MaintenanceIT {
    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(coordinator("boss"), worker("w", 3));
    }

    @Test
    void anExclusiveTaskGetsItsWorkerAloneInSpiteOfAStreamOfOthers() {
        Path running = CLUSTER.write("running/.keep", "").getParent();
        TestJob stream = CLUSTER.submit("stream", """
                phases: [{name: small, count: 1000000, run: 'touch %1$s/$LOCKSTEP_INDEX; echo >> ran; rm %1$s/$LOCKSTEP_INDEX'}]
                """.formatted(running)).awaitLines("ran", 10);
        TestJob alone = CLUSTER.submit("alone", """
                phases: [{name: alone, exclusive: true, run: 'echo $LOCKSTEP_SLOTS $(ls %s) >> seen; await go'}]
                """.formatted(running)).awaitLines("seen", 1);
        int ran = stream.lines("ran").size();
        eventually("three slots in use")
                .until(() -> CLUSTER.command("workers", "-o", "json")
                        .json()
                        .at("/1")
                        .toString()
                        .contains("\"slots_used\":3,\"running\":1"));

        assertThat(alone.lines("seen")).containsExactly("3");
        assertThat(stream.lines("ran")).hasSize(ran);
        alone.touch("go").succeeds();
        stream.awaitLines("ran", ran + 1);
    }

    @Test
    void drainWaitsForTheLastTaskAndCanBeAskedAgain() {
        TestJob job = CLUSTER.submit("last", "phases: [{name: last, run: 'echo >> began; await go; echo >> ended'}]")
                .awaitLines("began", 1);
        CLUSTER.command("drain", "w", "--timeout", "1s").isRefused("--timeout goes with --wait");
        CLUSTER.command("drain", "nobody", "--wait").isRefused("no worker is named nobody");
        assertThat(CLUSTER.command("drain", "w", "--wait", "--timeout", "300ms")
                        .exits(124)
                        .err())
                .contains("w takes no more tasks, but still runs some");

        InProcessCommand waiting = CLUSTER.startCommand("drain", "w", "--wait");
        job.touch("go");
        assertThat(waiting.await().succeeds().out()).isEqualTo("w has no tasks, and takes no more\n");
        assertThat(job.lines("ended")).hasSize(1);
        job.succeeds();
        CLUSTER.command("undrain", "w").succeeds();
    }

    @Test
    void aTaskThatWouldWaitForItselfIsToldWhatToDoInstead() {
        TestJob job = CLUSTER.submit("self", "phases: [{name: self, run: 'lockstep drain --wait $LOCKSTEP_WORKER'}]")
                .fails();
        assertThat(job.tasks("self").get(0).lastLines()).contains("it would wait for itself", "exclusive: true");
    }
}
