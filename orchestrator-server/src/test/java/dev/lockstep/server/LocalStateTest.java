package dev.lockstep.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.ClusterKey;
import dev.lockstep.connection.RecordingWatcher;
import dev.lockstep.connection.Session;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalStateTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    @TempDir
    Path folder;

    private LocalState run() {
        return LocalState.forRun(folder.resolve("data"), folder.resolve("key"));
    }

    private LocalState inspect() {
        return LocalState.inspect(folder.resolve("data"), folder.resolve("key"));
    }

    @Test
    void inspectingWhereNothingRanCreatesNothing() {
        assertThatThrownBy(this::inspect)
                .isInstanceOf(RefusedException.class)
                .hasMessageContainingAll("no local state", "--zk");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void oneRunAtATimeWhoeverHoldsTheServer() {
        run().close();
        try (LocalState dashboard = inspect()) {
            assertThat(dashboard.isRunLive()).isFalse();
            try (LocalState run = run()) {
                assertThat(run.address().connectString())
                        .isEqualTo(dashboard.address().connectString());
                assertThat(dashboard.isRunLive()).isTrue();
                assertThatThrownBy(this::run)
                        .isInstanceOf(RefusedException.class)
                        .hasMessageContaining("another 'lockstep run'");
            }
            assertThat(dashboard.isRunLive()).isFalse();
        }
    }

    @Test
    void aRunKeepsItsSessionWhenTheServersHolderLeaves() throws Exception {
        run().close();
        LocalState holder = inspect();
        try (LocalState run = run();
                Session agent = Session.pinned(run.address())) {
            String before = run.address().connectString();
            agent.tree().commit(List.of(Op.createEphemeral("/workers/a", Bytes.EMPTY)));
            RecordingWatcher watcher = new RecordingWatcher();
            agent.tree().watch("/jobs", watcher);

            holder.close();

            await().atMost(TIMEOUT).until(() -> watcher.events().contains("reconnected"));
            assertThat(agent.tree().children("/workers")).containsExactly("a");
            assertThat(run.address().connectString()).isEqualTo(before);
        }
    }

    @Test
    void aCommandKeepsReadingWhileAnotherTakesOverTheServer() {
        run().close();
        LocalState holder = inspect();
        try (LocalState other = inspect();
                Session command = Session.renewing(other.address())) {
            holder.close();

            assertThat(command.tree().read("/jobs")).isPresent();
        }
    }

    @Test
    void theServerMovesWhenItsOldPortIsTaken() throws Exception {
        int port;
        try (LocalState run = run()) {
            port = run.address().servers().current().get(0).getPort();
        }

        try (ServerSocket taken = new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
                LocalState holder = inspect();
                LocalState other = inspect();
                Session session = Session.renewing(other.address())) {
            assertThat(holder.address().connectString()).isNotEqualTo("127.0.0.1:" + taken.getLocalPort());
            assertThat(session.tree().read("/jobs")).isPresent();
        }
    }

    @Test
    void aNewRunDoesNotWaitForADeadRunsNodesToExpire() throws Exception {
        LocalState first = run();
        try (Session dead = Session.pinned(first.address().withSessionTimeout(Duration.ofMinutes(10)))) {
            dead.tree()
                    .commit(List.of(
                            Op.createEphemeral("/workers/a", Bytes.EMPTY),
                            Op.createEphemeral("/leases/a", Bytes.EMPTY),
                            Op.createEphemeral("/election/a", Bytes.EMPTY),
                            Op.create("/barriers/1-1"),
                            Op.createEphemeral("/barriers/1-1/a", Bytes.EMPTY)));
            first.close();
        }

        try (LocalState second = run();
                Session session = Session.pinned(second.address())) {
            assertThat(session.tree().children(List.of("/workers", "/leases", "/election", "/barriers/1-1")))
                    .allMatch(List::isEmpty);
            assertThat(session.tree().children("/barriers")).containsExactly("1-1");
        }
    }

    @Test
    void stateFromAnotherKeyIsDeniedAndLeftUnlocked() throws IOException {
        run().close();
        Files.delete(folder.resolve("key"));
        ClusterKey.generate(folder.resolve("key"));

        assertThatThrownBy(this::run)
                .isInstanceOf(AccessDeniedException.class)
                .hasMessageContaining("made with another key");
        assertThat(FolderLock.isHeld(folder.resolve("data/run"))).isFalse();
        assertThat(FolderLock.isHeld(folder.resolve("data/run/zookeeper"))).isFalse();
    }

    @Test
    void aRunUpgradesTheStateUnlessAnOlderRunIsLive() throws Exception {
        WorkerInfo older = new WorkerInfo(
                "local-1", "r", "host", null, Map.of(), new Resources(Map.of()), null, true, 1, null, false);
        LocalState olderRun = run();
        try (LocalState command = inspect();
                Session agent = Session.pinned(olderRun.address())) {
            agent.tree().commit(List.of(Op.update(ClusterFormat.PATH, Bytes.of("1"))));
            agent.tree().commit(Workers.register(older));

            assertThatThrownBy(this::run).hasMessageContaining("another 'lockstep run'");
            assertThatThrownBy(command::upgrade).hasMessageContaining("local-1");
            assertThat(new ClusterFormat(agent.tree()).read()).isEqualTo(1);
            olderRun.close();
        }

        try (LocalState run = run();
                Session session = Session.pinned(run.address())) {
            assertThat(new ClusterFormat(session.tree()).read()).isEqualTo(Feature.NEWEST_FORMAT);
        }
    }
}
