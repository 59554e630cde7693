package dev.lockstep.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.net.HostAndPort;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.UnreachableException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests against external servers. {@code proofs/other-ensembles} also runs old releases of ZooKeeper. */
class OtherEnsembleTest {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    @TempDir
    Path folder;

    private final HostAndPort server = HostAndPort.fromParts("127.0.0.1", Ports.free());

    private ClusterAddress address(String chroot) {
        return ClusterAddress.of(server + chroot, ClusterKey.readOrGenerate(folder.resolve("key")));
    }

    private TestingServer start(int maxConnections) throws Exception {
        LibraryLogs.silence();
        Map<String, Object> loopback = Map.of("clientPortAddress", server.getHost());
        return new TestingServer(
                new InstanceSpec(
                        null, server.getPort(), 0, 0, true, -1, -1, maxConnections, loopback, server.getHost()),
                true);
    }

    @Test
    void aServerWithNoConnectionLeftForThisHostIsRecognised() throws Exception {
        try (TestingServer running = start(2);
                Session first = Session.pinned(address(""))) {
            await().atMost(TIMEOUT).until(() -> !ConnectionProbe.closesAtOnce(server));
            try (Session second = Session.pinned(address(""))) {
                assertThatThrownBy(() -> Session.pinned(address("")))
                        .isInstanceOf(UnreachableException.class)
                        .hasMessageContaining("maxClientCnxns");
            }
        }
    }

    @Test
    void anAttemptToReconnectGetsItsShareOfTheGrantedTimeout() {
        ServerRotation rotation = new ServerRotation(address("").withSessionTimeout(Duration.ofMinutes(10)));
        assertThat(600_000 / rotation.size()).isEqualTo(3_000);

        rotation.useNegotiatedTimeout(() -> 6_000);
        assertThat(6_000 / rotation.size()).isEqualTo(3_000);
    }

    /** The algorithm is fixed for a whole JVM, so the server needs one of its own. */
    @Test
    void anotherDigestAlgorithmIsNamedAndNothingIsStored() throws Exception {
        Path config = Files.writeString(
                folder.resolve("zoo.cfg"),
                "dataDir=%s\nclientPortAddress=%s\nclientPort=%d\nadmin.enableServer=false\n"
                        .formatted(folder.resolve("data"), server.getHost(), server.getPort()));
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-Dzookeeper.DigestAuthenticationProvider.digestAlg=SHA-256",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "org.apache.zookeeper.server.ZooKeeperServerMain",
                        config.toString())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        ZKClientConfig withoutLogin = new ZKClientConfig();
        withoutLogin.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
        try (ZooKeeper owner = new ZooKeeper(server.toString(), 60_000, event -> {}, withoutLogin)) {
            await().atMost(TIMEOUT).until(() -> owner.getState().isConnected());
            for (String chroot : List.of("", "/teams/batch")) {
                assertThatThrownBy(() -> Session.pinned(address(chroot)))
                        .isInstanceOf(AccessDeniedException.class)
                        .hasMessageContainingAll("another digest algorithm", "digestAlg");
            }
            assertThat(owner.getChildren("/", false)).containsExactly("zookeeper");
        } finally {
            process.destroyForcibly().waitFor();
        }
    }
}
