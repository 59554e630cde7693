package dev.lockstep.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Lists;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.Ports;
import dev.lockstep.connection.Session;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ZooKeeperIT {
    private static final String READY = "ZooKeeper is ready on ";

    @RegisterExtension
    final Sandbox sandbox = new Sandbox();

    private static String addressOf(Running server) {
        return server.awaitText(READY).out().strip().substring(READY.length());
    }

    private Session connect(String hosts) {
        return Session.pinned(ClusterAddress.of(hosts, ClusterKey.read(sandbox.keyFile())));
    }

    @Test
    void aStandaloneServerMakesAKeyLocksItsFolderAndLosesNothingWhenKilled() throws Exception {
        Running server = sandbox.start("zookeeper", "--listen", "127.0.0.1:0");
        String address = addressOf(server);
        try (Session session = connect(address)) {
            session.tree().commit(List.of(Op.create("/jobs/1")));
        }
        sandbox.run("zookeeper", "--listen", "127.0.0.1:0").isRefused("another ZooKeeper server is using");

        assertThat(server.kill().err())
                .contains(sandbox.keyFile().toString())
                .doesNotContain(Files.readString(sandbox.keyFile()).strip());
        Running again = sandbox.start("zookeeper", "--listen", address);

        try (Session session = connect(addressOf(again))) {
            assertThat(session.tree().children("/jobs")).containsExactly("1");
        }
        Result stopped = again.stop().succeeds();
        assertThat(stopped.lines()).containsExactly(READY + address);
        assertThat(stopped.err()).isEmpty();
    }

    @Test
    void aSessionOutlivesTheEnsemblesLeader() throws Exception {
        assertThat(sandbox.run("keygen").succeeds().lines())
                .containsExactly(sandbox.keyFile().toString());
        List<Integer> ports = Stream.generate(Ports::free).limit(6).toList();
        String peers = Lists.partition(ports, 2).stream()
                .map(pair -> "127.0.0.1:" + pair.get(0) + ":" + pair.get(1))
                .collect(Collectors.joining(","));
        List<Running> servers = Stream.of("1", "2", "3")
                .map(id -> sandbox.start(
                        "zookeeper", "--id", id, "--peers", peers, "--listen", "127.0.0.1:0", "--data-dir", id))
                .toList();

        try (Session session =
                connect(servers.stream().map(ZooKeeperIT::addressOf).collect(Collectors.joining(",")))) {
            session.tree().commit(List.of(Op.createEphemeral("/workers/a", Bytes.EMPTY)));
            servers.stream()
                    .filter(ZooKeeperIT::isLeading)
                    .findFirst()
                    .orElseThrow()
                    .kill();

            Sandbox.eventually("a write under the new leader")
                    .ignoreException(UnreachableException.class)
                    .untilAsserted(() -> session.tree().commit(List.of(Op.update("/workers/a", Bytes.of("alive")))));
        }
        List<Running> survivors = servers.stream().filter(Running::isAlive).toList();
        survivors.forEach(server -> server.signal("TERM"));
        assertThat(survivors).hasSize(2).allSatisfy(server -> server.await().succeeds());
    }

    private static boolean isLeading(Running server) {
        return server.err().lastIndexOf("leading the ensemble") > server.err().lastIndexOf("without a leader");
    }

    @Test
    void aServerThatCannotWriteSaysSoAndEnds() {
        Running server = sandbox.startProgram(
                Map.of(),
                List.of(
                        "bash",
                        "-c",
                        "ulimit -f 600; exec \"$0\" zookeeper --listen 127.0.0.1:0",
                        Sandbox.LAUNCHER.toString()));

        try (Session session = connect(addressOf(server))) {
            assertThatThrownBy(() ->
                            session.tree().commit(List.of(Op.create("/jobs/1", Bytes.wrap(new byte[800_000])))))
                    .isInstanceOf(UnreachableException.class);
        }

        assertThat(server.await().exits(1).err()).contains("is the disk full?");
    }

    @Test
    void aKeyThatOthersCanReadIsRefused() throws IOException {
        ClusterKey.generate(sandbox.keyFile());
        Files.setPosixFilePermissions(sandbox.keyFile(), PosixFilePermissions.fromString("rw-r--r--"));

        sandbox.run("zookeeper", "--listen", "127.0.0.1:0").isRefused("chmod 600 " + sandbox.keyFile());
    }
}
