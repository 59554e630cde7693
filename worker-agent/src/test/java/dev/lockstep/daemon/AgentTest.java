package dev.lockstep.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.scheduler.state.Retention;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How a whole agent starts, stops and fails. */
class AgentTest {
    private static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @TempDir
    Path folder;

    private Tree tree;

    @BeforeEach
    void startAnEmptyCluster() {
        ZOOKEEPER.reset();
        tree = ZOOKEEPER.pinned().tree();
    }

    @AfterAll
    static void stop() {
        ZOOKEEPER.close();
    }

    /** The agent is that of a local run, for which a folder that it cannot use is fatal. */
    private Agent start(int port) throws IOException {
        MachineSettings machine =
                new MachineSettings("w", folder.resolve("agent"), List.of(), null, 1024, true, Map.of(), null);
        // A short session makes for frequent heartbeats, by which the worker notices that its lease is gone.
        ClusterAddress address = ZOOKEEPER.address().withSessionTimeout(Duration.ofSeconds(6));
        return Agent.start(new AgentSettings(
                address,
                machine,
                1,
                Map.of(),
                Map.of(),
                new InetSocketAddress(LOOPBACK, port),
                null,
                true,
                Retention.DEFAULT,
                StorageSettings.DEFAULT));
    }

    private WorkerInfo awaitWorkerAndCandidate(Agent agent) throws InterruptedException {
        agent.awaitRegistered();
        await().atMost(Duration.ofMinutes(1))
                .until(() -> !tree.children(Layout.ELECTION).isEmpty());
        return new Workers(tree).find("w").orElseThrow();
    }

    private void assertAllServicesHaveStopped(WorkerInfo worker) {
        assertThat(tree.children(Layout.WORKERS)).isEmpty();
        await().atMost(Duration.ofMinutes(1))
                .until(() -> tree.children(Layout.ELECTION).isEmpty());
        assertThatThrownBy(
                        () -> new Socket(LOOPBACK, URI.create(worker.logUrl()).getPort()).close())
                .isInstanceOf(ConnectException.class);
    }

    @Test
    void closingStopsEveryService() throws Exception {
        Agent agent = start(0);
        WorkerInfo worker;
        try (agent) {
            worker = awaitWorkerAndCandidate(agent);
        }

        agent.awaitEnd();
        assertAllServicesHaveStopped(worker);
    }

    @Test
    void aPortInUseFailsTheStartBeforeTheWorkerRegisters() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, LOOPBACK)) {
            assertThatThrownBy(() -> start(taken.getLocalPort()))
                    .isInstanceOf(RefusedException.class)
                    .hasMessageStartingWith("cannot listen on");
        }
        assertThat(tree.children(Layout.WORKERS)).isEmpty();
        assertThat(tree.children(Layout.ELECTION)).isEmpty();
    }

    @Test
    void aWorkerThatFailsStopsTheOtherServicesAndEndsTheAgentWithItsFailure() throws Exception {
        try (Agent agent = start(0)) {
            WorkerInfo worker = awaitWorkerAndCandidate(agent);
            CompletableFuture<Throwable> failure = new CompletableFuture<>();
            agent.onFailure(failure::complete);

            // The worker has to register again, and finds a file in place of its folder.
            Files.move(folder.resolve("agent"), folder.resolve("moved"));
            Files.createFile(folder.resolve("agent"));
            tree.commit(List.of(Op.delete(Workers.lease(worker.registration()))));

            assertThat(failure.get(1, TimeUnit.MINUTES)).hasMessageStartingWith("cannot get ready to run tasks");
            assertThatThrownBy(agent::awaitEnd).isSameAs(failure.join());
            assertAllServicesHaveStopped(worker);
        }
    }
}
