package dev.lockstep.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.RestoreSystemProperties;
import dev.lockstep.connection.Session;
import dev.lockstep.connection.TestAuthority;
import dev.lockstep.connection.Tls;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(RestoreSystemProperties.class)
class TlsTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @TempDir
    Path folder;

    private TestAuthority authority;
    private ClusterKey key;

    @BeforeEach
    void makeKeys() {
        authority = new TestAuthority(folder.resolve("authority"));
        key = ClusterKey.generate(folder.resolve("key"));
    }

    private Server serve(Tls tls) {
        return EmbeddedZooKeeper.start(new ServerSettings(folder.resolve("data"), ANY_PORT, key, Optional.of(tls)));
    }

    private Session connect(Server server, ClusterKey with, Tls tls) {
        return Session.pinned(
                ClusterAddress.of("127.0.0.1:" + server.port(), with).withTls(Optional.of(tls)));
    }

    @Test
    void aClientNeedsBothTheAuthorityAndTheKey() throws Exception {
        Tls otherAuthority = new TestAuthority(folder.resolve("other")).trust();
        ClusterKey otherKey = ClusterKey.generate(folder.resolve("other.key"));

        try (Server server = serve(authority.issue("127.0.0.1"));
                Session session = connect(server, key, authority.trust())) {
            session.tree().commit(List.of(Op.create("/jobs/1")));

            assertThat(session.tree().children("/jobs")).containsExactly("1");
            assertThat(session.localAddress().isLoopbackAddress()).isTrue();
            assertThatThrownBy(() -> connect(server, key, otherAuthority))
                    .isInstanceOf(UnreachableException.class)
                    .hasMessageContaining("its TLS certificate is not valid");
            assertThatThrownBy(() -> connect(server, otherKey, authority.trust()))
                    .isInstanceOf(AccessDeniedException.class);
        }
    }

    @Test
    void aCertificateForAnotherHostIsNotAccepted() {
        try (Server server = serve(authority.issue("127.0.0.2"))) {
            assertThatThrownBy(() -> connect(server, key, authority.trust()))
                    .isInstanceOf(UnreachableException.class)
                    .hasMessageContaining("No subject alternative names matching IP address 127.0.0.1");
        }
    }

    @Test
    void theSameFilesServeHttp() throws Exception {
        HttpsServer server = HttpsServer.create(ANY_PORT, 0);
        server.setHttpsConfigurator(
                new HttpsConfigurator(authority.issue("127.0.0.1").serverContext()));
        server.createContext("/", exchange -> exchange.sendResponseHeaders(204, -1));
        server.start();
        URI page = URI.create("https://127.0.0.1:" + server.getAddress().getPort() + "/");
        try {
            assertThat(status(page, authority.trust())).isEqualTo(204);
            assertThatThrownBy(() -> status(page, new TestAuthority(folder.resolve("other")).trust()))
                    .isInstanceOf(SSLHandshakeException.class);
        } finally {
            server.stop(0);
        }
    }

    private static int status(URI page, Tls tls) throws IOException, InterruptedException {
        return HttpClient.newBuilder()
                .sslContext(tls.clientContext())
                .build()
                .send(HttpRequest.newBuilder(page).build(), HttpResponse.BodyHandlers.discarding())
                .statusCode();
    }

    @Test
    void wrongFilesAreNamedBeforeAServerStarts() {
        Tls.Identity host = authority.issue("127.0.0.1").requireIdentity();
        Path trusted = authority.trust().authority();
        authority.openssl("ec -in ca.key -out traditional.key");

        assertRefused(null, host.certificate(), host.privateKey(), "TLS needs --tls-ca");
        assertRefused(trusted, host.certificate(), null, "--tls-cert and --tls-key go together");
        assertRefused(trusted, null, null, "give --tls-cert and --tls-key");
        assertRefused(folder.resolve("none"), host.certificate(), host.privateKey(), "none: no such file");
        assertRefused(host.privateKey(), host.certificate(), host.privateKey(), "holds no PEM certificate");
        assertRefused(trusted, host.certificate(), trusted.resolveSibling("ca.key"), "ca.key is not the key of");
        assertRefused(trusted, trusted, trusted.resolveSibling("traditional.key"), "openssl pkcs8 -topk8");
    }

    private void assertRefused(Path trusted, Path certificate, Path privateKey, String message) {
        assertThatThrownBy(() -> serve(Tls.of(trusted, certificate, privateKey).orElseThrow()))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(message);
    }
}
