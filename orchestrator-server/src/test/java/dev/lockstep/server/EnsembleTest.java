package dev.lockstep.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.Ports;
import dev.lockstep.connection.RestoreSystemProperties;
import dev.lockstep.connection.Session;
import dev.lockstep.connection.TestAuthority;
import dev.lockstep.connection.Tls;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(120)
@ExtendWith(RestoreSystemProperties.class)
class EnsembleTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @TempDir
    Path folder;

    private final List<Server> servers = new ArrayList<>();

    @AfterEach
    void stop() {
        servers.parallelStream().forEach(Server::close);
    }

    private static String threePeers() {
        return Stream.generate(() -> "127.0.0.1:" + Ports.free() + ":" + Ports.free())
                .limit(3)
                .collect(Collectors.joining(","));
    }

    private ServerSettings settings(int id, ClusterKey key, Optional<Tls> tls) {
        return new ServerSettings(folder.resolve("server" + id), new InetSocketAddress(LOOPBACK, 0), key, tls);
    }

    private Server start(int id, String peers, ClusterKey key, Optional<Tls> tls) {
        Server server = EnsembleMember.start(settings(id, key, tls), Ensemble.parse(id, peers));
        servers.add(server);
        return server;
    }

    @Test
    void overTlsAMajorityServesAndAServerWithAnotherKeyCannotJoin() throws Exception {
        String peers = threePeers();
        ClusterKey key = ClusterKey.generate(folder.resolve("key"));
        Optional<Tls> tls = Optional.of(new TestAuthority(folder).issue("127.0.0.1"));
        // It has a valid certificate, a head start, and the highest id, which wins elections.
        Server outsider = start(3, peers, ClusterKey.generate(folder.resolve("other")), tls);
        CompletableFuture<Boolean> outsiderServed =
                CompletableFuture.supplyAsync(() -> serves(outsider), task -> new Thread(task).start());
        Server first = start(1, peers, key, tls);
        Server second = start(2, peers, key, tls);
        assertThat(List.of(first, second)).allMatch(EnsembleTest::serves);

        try (Session writer = connect(first, key, tls)) {
            writer.tree().commit(List.of(Op.create("/jobs/1")));
        }
        try (Session reader = connect(second, key, tls)) {
            assertThat(reader.tree().children("/jobs")).containsExactly("1");
        }
        assertThatThrownBy(() -> connect(first, ClusterKey.read(folder.resolve("other")), tls))
                .isInstanceOf(AccessDeniedException.class)
                .hasMessageContaining("not the cluster's key");
        assertThat(protocolOn(Ensemble.parse(1, peers).self().electionPort(), tls.get()))
                .isEqualTo("TLSv1.3");
        outsider.close();
        assertThat(outsiderServed.get()).isFalse();
    }

    private static boolean serves(Server server) {
        try {
            return server.awaitServing();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Session connect(Server server, ClusterKey key, Optional<Tls> tls) {
        return Session.pinned(ClusterAddress.of("127.0.0.1:" + server.port() + "/" + key.fingerprint(), key)
                .withTls(tls));
    }

    private static String protocolOn(int port, Tls tls) throws IOException {
        // With the host's own certificate, as a peer would.
        try (Socket socket = tls.serverContext().getSocketFactory().createSocket(LOOPBACK, port)) {
            return ((SSLSocket) socket).getSession().getProtocol();
        }
    }

    @Test
    void aMembersFolderIsRefusedForAnotherIdOrAStandaloneServer() throws IOException {
        String peers = threePeers();
        ClusterKey key = ClusterKey.generate(folder.resolve("key"));
        start(1, peers, key, Optional.empty()).close();
        ServerSettings sameFolder = settings(1, key, Optional.empty());

        assertThatThrownBy(() -> EnsembleMember.start(sameFolder, Ensemble.parse(2, peers)))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("belongs to server 1");
        assertThatThrownBy(() -> EmbeddedZooKeeper.start(sameFolder))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("add --id and --peers");
    }

    @Test
    void peersHaveZooKeepersUsualPortsUnlessGivenOthers() {
        assertThat(Ensemble.parse(2, "a, b.example:1:2,[::1]").peers())
                .map(Ensemble.Peer::toString)
                .containsExactly("a:2888:3888", "b.example:1:2", "[::1]:2888:3888");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "1|a|names all servers",
                "0|a,b,c|from 1 to 3",
                "4|a,b,c|from 1 to 3",
                "1|a:2181,b:2181,c:2181|is not HOST or HOST:PEER_PORT:ELECTION_PORT",
                "1|a:1:70000,b,c|is not HOST or",
                "1|a,a,b|uses a port of a twice"
            })
    void aWrongListIsRefused(int id, String peers, String message) {
        assertThatThrownBy(() -> Ensemble.parse(id, peers))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(message);
    }

    @Test
    void aServerThatOthersCouldNotReachSaysSo() {
        assertThatThrownBy(Ensemble.parse(1, "127.0.1.1,192.0.2.2,192.0.2.3")::requireReachableByName)
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("127.0.1.1 is a loopback address");
    }
}
