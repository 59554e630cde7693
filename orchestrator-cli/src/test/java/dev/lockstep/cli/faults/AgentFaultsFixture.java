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
 * A cluster with one agent, {@code steady}, that coordinates and gets no faults. Each test starts its own agents to
 * inject faults into, and ends by asserting that they and its jobs left nothing behind.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class AgentFaultsFixture {
    /** For an agent whose session must expire during a test. The lease is then 3.3 seconds. */
    static final String SHORT_SESSION = "--session-timeout=6s";

    @RegisterExtension
    final Cluster cluster = new Cluster();

    final Journal journal = new Journal(cluster);
    final List<Running> victims = new ArrayList<>();
    Operator operator;
    private int initialZnodeCount;

    @BeforeAll
    void startCluster() {
        cluster.startZooKeeper();
        cluster.startAgent("steady", "--slots=2").awaitText("cluster has");
        operator = new Operator(cluster, cluster.address());
        initialZnodeCount = operator.znodes().size();
    }

    @AfterEach
    void assertNothingIsLeftBehind() {
        victims.forEach(Running::stop);
        victims.clear();
        operator.jobs().forEach(operator::delete);
        Sandbox.eventually("the removal of all that the test made").untilAsserted(() -> {
            assertThat(operator.znodes()).hasSize(initialZnodeCount);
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
