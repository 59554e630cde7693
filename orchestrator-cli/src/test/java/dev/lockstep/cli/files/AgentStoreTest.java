package dev.lockstep.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.artifacts.AgentStores;
import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.blobs.BlobId;
import dev.lockstep.blobs.BlobRequest;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.RemoteBlobStore;
import dev.lockstep.blobs.StoreFullException;
import dev.lockstep.connection.AgentClient;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.daemon.http.AgentServer;
import dev.lockstep.files.TestFiles;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An agent's disk, through its HTTP server. */
class AgentStoreTest extends BlobStoreContract {
    @TempDir
    static Path folder;

    private static AgentServer server;
    private static AgentClient client;
    private static String url;

    @BeforeAll
    static void start() throws IOException {
        ClusterKey key = ClusterKey.generate(folder.resolve("key"));
        client = new AgentClient(key, Optional::empty);
        server = AgentServer.start(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                folder,
                new AgentStores("a", folder, StorageSettings.DEFAULT, client),
                key,
                null,
                () -> null);
        url = server.url("127.0.0.1");
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Override
    RemoteBlobStore store() {
        return new RemoteBlobStore("a", url, false, client);
    }

    @Override
    void damage(BlobId blob) throws IOException {
        TestFiles.flipByte(folder.resolve("blobs").resolve(blob.key()));
    }

    @Test
    void aCutTransferIsResumedOrRepeated() throws Exception {
        try (TcpProxy proxy = TcpProxy.to(URI.create(url).getPort())) {
            BlobStore proxied = new RemoteBlobStore("a", "http://127.0.0.1:" + proxy.port(), false, client);
            Future<Void> cut = proxy.before("PUT&", () -> {
                proxy.cut();
                proxy.restore();
            });
            proxied.put(set, blob);
            assertThat(cut).isDone();
            assertThat(store().verify(id)).isTrue();
            readsOnWhereATransferWasCut(proxied, proxy);
        }
    }

    @Test
    void aCopyThatCannotFitIsRefusedBeforeItStarts() {
        assertThatThrownBy(() -> store().pull(id, "b", 1L << 60))
                .isInstanceOf(StoreFullException.class)
                .hasMessage("its disk is too full for 1 EiB more");
        assertThatThrownBy(() -> store().requireRoom(1L << 60)).isInstanceOf(StoreFullException.class);
    }

    @Test
    void requestsNeedTheClustersKey() throws IOException {
        store().put(set, blob);
        BlobStore stranger = new RemoteBlobStore(
                "a", url, false, new AgentClient(ClusterKey.generate(folder.resolve("other")), Optional::empty));
        assertThatThrownBy(() -> stranger.read(id)).hasMessageStartingWith("access denied");
        assertThatThrownBy(() -> stranger.delete(owner)).hasMessageStartingWith("access denied");

        String read = new BlobRequest(BlobRequest.Operation.OPEN, false, id.key(), 0, "").query();
        assertThat(statusOf(read, read, null)).isEqualTo(200);
        assertThat(statusOf(
                        new BlobRequest(BlobRequest.Operation.DELETE, false, owner.key(), 0, "").query(), read, null))
                .isEqualTo(403);
        assertThat(store().verify(id)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "..",
                "../key",
                "/",
                "1-1.job/..",
                "1-1.job/../../key",
                "1-1.job/x/../../../key",
                "1-1.job/%2e%2e"
            })
    void aRequestCannotNameAPath(String key) throws IOException {
        for (String operation : List.of("OPEN", "LIST", "DELETE", "VERIFY")) {
            String query = new BlobRequest(BlobRequest.Operation.valueOf(operation), false, key, 0, "").query();
            assertThat(statusOf(query, query, null)).isEqualTo(400);
        }
        String link = new BlobRequest(BlobRequest.Operation.LINK, false, id.key(), 0, key).query();
        assertThat(statusOf(link, link, null)).isEqualTo(400);
    }

    @Test
    void aBodyThatLacksItsHashIsNotStored() throws IOException {
        String put = new BlobRequest(BlobRequest.Operation.PUT, false, id.key(), 0, "").query();
        assertThat(statusOf(put, put, new byte[1_000])).isEqualTo(500);
        assertThat(list(owner)).isEmpty();
    }

    private static int statusOf(String query, String signed, byte[] body) throws IOException {
        HttpURLConnection connection = client.open(
                url + BlobRequest.PATH + "?" + query,
                BlobRequest.SERVICE,
                signed.getBytes(UTF_8),
                Duration.ofMinutes(1));
        if (body != null) {
            connection.setDoOutput(true);
            connection.getOutputStream().write(body);
        }
        return connection.getResponseCode();
    }
}
