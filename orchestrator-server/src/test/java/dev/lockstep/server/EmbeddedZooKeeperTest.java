package dev.lockstep.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.Session;
import dev.lockstep.connection.TestServer;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.RefusedException;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedZooKeeperTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final TestZooKeeper zooKeeper = TestZooKeeper.start(EmbeddedZooKeeperTest::embedded);

    private static TestServer embedded(Path folder, int port, ClusterKey key) {
        return EmbeddedZooKeeper.start(ServerSettings.loopback(folder, port, key))::close;
    }

    @AfterEach
    void stop() {
        zooKeeper.close();
    }

    @Test
    void aFolderOrPortInUseIsRefused(@TempDir Path other) {
        assertThatThrownBy(() ->
                        EmbeddedZooKeeper.start(ServerSettings.loopback(zooKeeper.dataFolder(), 0, zooKeeper.key())))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("another ZooKeeper server is using " + zooKeeper.dataFolder());
        assertThatThrownBy(() ->
                        EmbeddedZooKeeper.start(ServerSettings.loopback(other, zooKeeper.port(), zooKeeper.key())))
                .isInstanceOf(RefusedException.class)
                .hasMessageStartingWith("cannot listen on 127.0.0.1:" + zooKeeper.port());
        assertThat(FolderLock.isHeld(other)).isFalse();
    }

    @Test
    void manyRestartsLoseNothingAndQuietlyDeleteOldFiles() throws Exception {
        int restarts = 30;
        PrintStream standardOutput = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            for (int restart = 0; restart < restarts; restart++) {
                try (Session session = zooKeeper.pinned()) {
                    session.tree().commit(List.of(Op.create("/jobs/" + restart)));
                }
                zooKeeper.restart();
            }
        } finally {
            System.setOut(standardOutput);
        }

        assertThat(zooKeeper.pinned().tree().children("/jobs")).hasSize(restarts);
        assertThat(zooKeeper.dataFolder().resolve("version-2").toFile().list()).hasSizeLessThan(20);
        assertThat(printed.toString(UTF_8))
                .as("what would be mixed into a command's result")
                .isEmpty();
    }

    @Test
    void admitsMoreThanSixtyClientsFromOneHost() {
        assertThat(Stream.generate(zooKeeper::pinned).limit(65).toList()).allMatch(Session::isConnected);
    }

    @Test
    void removesAContainerThatHasBecomeEmpty() throws Exception {
        Session session = zooKeeper.pinned();
        session.curator().create().creatingParentContainersIfNeeded().forPath("/gates/a/closer");

        session.tree().commit(List.of(Op.delete("/gates/a/closer")));

        await().atMost(TIMEOUT).until(() -> session.tree().children("/gates").isEmpty());
    }
}
