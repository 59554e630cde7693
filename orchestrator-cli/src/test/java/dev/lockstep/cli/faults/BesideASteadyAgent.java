package dev.lockstep.cli.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.lockstep.cli.harness.Cluster;
import dev.lockstep.cli.harness.Journal;
import dev.lockstep.cli.harness.Operator;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * A cluster in which one agent, {@code steady}, coordinates and is never harmed. Each test brings its own victims, and
 * ends by showing that they and its jobs have left nothing behind.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class BesideASteadyAgent {
    /** For an agent whose session a test waits out. The lease is then 3.3 seconds. */
    static final String SHORT_SESSION = "--session-timeout=6s";

    @RegisterExtension
    final Cluster cluster = new Cluster();

    final Journal journal = new Journal(cluster);
    final List<Running> victims = new ArrayList<>();
    Operator operator;
    private int znodesAtFirst;

    @BeforeAll
    void startCluster() {
        cluster.startZooKeeper();
        cluster.startAgent("steady", "--slots=2").awaitText("cluster has");
        operator = new Operator(cluster, cluster.address());
        znodesAtFirst = operator.znodes().size();
    }

    @AfterEach
    void theZnodeCountIsBackWhereItBegan() {
        victims.forEach(Running::stop);
        victims.clear();
        operator.jobs().forEach(operator::delete);
        Sandbox.eventually("the removal of all that the test made").untilAsserted(() -> {
            assertThat(operator.znodes()).hasSize(znodesAtFirst);
            assertThat(cluster.dataDir().resolve("agents/steady/jobs").toFile().list())
                    .isNullOrEmpty();
        });
    }

    @AfterAll
    void disconnect() {
        operator.close();
    }

    /** Starts a worker that does not coordinate, without waiting for it. */
    Running launchVictim(String name, String... options) {
        Running victim = cluster.launchAgent(
                name, Lists.asList("--no-coordinator", options).toArray(String[]::new));
        victims.add(victim);
        return victim;
    }
}
