package dev.lockstep.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.curator.test.InstanceSpec;
import org.apache.curator.test.TestingServer;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks that clients without the key are locked out, on Lockstep's own server and on an external one. */
class AccessTest {
    @TempDir
    Path folder;

    private final List<AutoCloseable> opened = new ArrayList<>();

    private interface Request {
        void send(ZooKeeper client) throws KeeperException, InterruptedException;
    }

    private <T extends AutoCloseable> T keep(T resource) {
        opened.add(resource);
        return resource;
    }

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable resource : Lists.reverse(opened)) {
            resource.close();
        }
    }

    private ClusterKey key(String name) {
        return ClusterKey.readOrGenerate(folder.resolve(name));
    }

    private ZooKeeper clientWithoutKey(String hosts) throws IOException {
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
        return keep(new ZooKeeper(hosts, 60_000, event -> {}, config));
    }

    /** A server with ZooKeeper's defaults: no SASL, and a root that anyone may write. */
    private TestingServer externalServer(int port) throws Exception {
        LibraryLogs.silence();
        Map<String, Object> loopback = Map.of("clientPortAddress", "127.0.0.1");
        return keep(
                new TestingServer(new InstanceSpec(null, port, 0, 0, true, -1, -1, -1, loopback, "127.0.0.1"), true));
    }

    @Test
    void ourServerLetsNobodyWithoutTheKeyReadWriteOrCreate() throws Exception {
        TestZooKeeper ours = keep(TestZooKeeper.start());
        Tree tree = ours.pinned().tree();
        List<Request> requests = List.of(
                client -> client.getChildren("/", false),
                client -> client.setData("/lockstep/jobs", new byte[1], -1),
                client -> client.create("/elsewhere", null, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT));

        for (Request request : requests) {
            ZooKeeper client = clientWithoutKey(ours.address().hosts());
            // This secret crosses the network in clear text, so it must not be enough.
            client.addAuthInfo("digest", Credentials.digestIdentity(ours.key()).getBytes(UTF_8));
            assertThatExceptionOfType(KeeperException.SessionClosedRequireAuthException.class)
                    .isThrownBy(() -> request.send(client));
        }
        assertThatThrownBy(() -> Session.pinned(ClusterAddress.of(ours.address() + "/elsewhere", key("other"))))
                .isInstanceOf(AccessDeniedException.class)
                .hasMessageContainingAll(ours.address().hosts(), "--key-file");

        assertThat(tree.read("/jobs").orElseThrow().version()).isZero();
        assertThat(ours.pinned().monitor().handle().getChildren("/", false))
                .containsExactlyInAnyOrder("lockstep", "zookeeper");
    }

    @Test
    void noSecretIsStored() throws Exception {
        TestZooKeeper ours = keep(TestZooKeeper.start());
        ours.pinned().tree().commit(List.of(Op.create("/jobs/1", Bytes.of("a job's text"))));

        StringBuilder stored = new StringBuilder();
        try (Stream<Path> files = Files.list(ours.dataFolder().resolve("version-2"))) {
            for (Path file : files.toList()) {
                stored.append(Files.readString(file, StandardCharsets.ISO_8859_1));
            }
        }

        assertThat(Stream.of(
                                "a job's text",
                                Files.readString(ours.keyFile()).strip(),
                                ours.key().derive("acl"),
                                ours.key().derive("sasl client"))
                        .filter(stored.toString()::contains))
                .containsExactly("a job's text");
    }

    @Test
    void onAnExternalServerEveryNodeIsProtectedIncludingTheChrootAndParents() throws Exception {
        String hosts = externalServer(Ports.free()).getConnectString();
        Session session = keep(Session.pinned(ClusterAddress.of(hosts + "/teams/batch", key("ours"))));
        RecordingWatcher watcher = new RecordingWatcher();
        session.tree().watch("/jobs", watcher);
        session.tree().commit(List.of(Op.create("/jobs/1"), Op.createEphemeral("/workers/a", Bytes.EMPTY)));
        session.curator().create().creatingParentContainersIfNeeded().forPath("/gates/made/by/curator");
        List<String> paths = new ArrayList<>(List.of("/teams", "/teams/batch", "/teams/batch/lockstep"));
        TestZooKeeper.allPaths(session.tree()).forEach(path -> paths.add("/teams/batch/lockstep" + path));

        ZooKeeper clientWithoutKey = clientWithoutKey(hosts);
        for (String path : paths) {
            for (Request request : List.<Request>of(
                    client -> client.getData(path, false, null),
                    client -> client.getChildren(path, false),
                    client -> client.setData(path, new byte[1], -1),
                    client -> client.setACL(path, ZooDefs.Ids.OPEN_ACL_UNSAFE, -1),
                    client -> client.create(path + "/x", null, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT))) {
                assertThatExceptionOfType(KeeperException.NoAuthException.class)
                        .as(path)
                        .isThrownBy(() -> request.send(clientWithoutKey));
            }
        }
        assertThat(paths).contains("/teams/batch/lockstep/gates/made/by");
        assertThat(watcher.events()).containsExactly("CREATED /jobs/1");
        assertThatThrownBy(() -> Session.renewing(ClusterAddress.of(hosts + "/teams/batch", key("other"))))
                .isInstanceOf(AccessDeniedException.class);
    }

    @Test
    void aRootThatIsOpenToOthersIsRefused() throws Exception {
        String hosts = externalServer(Ports.free()).getConnectString();
        clientWithoutKey(hosts)
                .create("/lockstep", "1".getBytes(UTF_8), ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);

        assertThatThrownBy(() -> Session.pinned(ClusterAddress.of(hosts, key("ours"))))
                .isInstanceOf(AccessDeniedException.class)
                .hasMessageContaining("/lockstep in ZooKeeper at " + hosts + " is open to others");
    }

    @Test
    void aServerThatTakesOurServersPortIsNotTrusted() throws Exception {
        TestZooKeeper ours = keep(TestZooKeeper.start());
        ours.pinned().close();
        ours.stop();
        externalServer(ours.port());

        assertThatThrownBy(ours::pinned).isInstanceOf(AccessDeniedException.class);
    }
}
