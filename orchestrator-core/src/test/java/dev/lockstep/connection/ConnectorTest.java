package dev.lockstep.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectorTest {

    @RegisterExtension
    static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();

    private static ClusterAddress address(String text) {
        return ClusterAddress.of(text, ZOOKEEPER.key());
    }

    private static String closedPort() {
        return "127.0.0.1:" + Ports.free();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"a|a:2181", "a:1, b|a:1,b:2181", "a/|a:2181", "[::1]:5/x/y/|[::1]:5/x/y"})
    void readsConnectStringsAsPeopleTypeThem(String typed, String meant) {
        assertThat(address(typed).connectString()).isEqualTo(meant);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a:port", "a:70000", "a,,b", ":2181", "a b", "zk://a:2181", "a/x//y", "a/.."})
    void refusesAMalformedConnectString(String typed) {
        assertThatThrownBy(() -> address(typed))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("HOST:PORT");
    }

    @Test
    void closedPortsFailAtOnceWithTheReason() throws IOException {
        String hosts = closedPort() + "," + closedPort() + "/chroot";

        assertThatThrownBy(() -> Session.renewing(address(hosts)))
                .isInstanceOf(UnreachableException.class)
                .hasMessage("cannot reach ZooKeeper at " + hosts + ": connection refused");
    }

    @Test
    void oneWorkingServerIsEnoughButASilentOneTimesOut() throws IOException {
        TcpProxy silent = ZOOKEEPER.proxy();
        silent.blackHole();
        ClusterAddress alone = ZOOKEEPER.address(silent);
        ClusterAddress mixed = address(alone + "," + closedPort() + "," + ZOOKEEPER.address());
        CompletableFuture<Session> toSilentServer = CompletableFuture.supplyAsync(() -> Session.pinned(alone));

        assertThat(ZOOKEEPER.pinned(mixed).tree().read("/")).isPresent();
        assertThatThrownBy(toSilentServer::join)
                .cause()
                .isInstanceOf(UnreachableException.class)
                .hasMessageStartingWith("cannot reach ZooKeeper at " + alone + ": no answer");
    }
}
