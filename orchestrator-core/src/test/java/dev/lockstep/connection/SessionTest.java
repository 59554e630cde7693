package dev.lockstep.connection;

import static dev.lockstep.connection.Session.Event.LOST;
import static dev.lockstep.connection.Session.Event.RECONNECTED;
import static dev.lockstep.connection.Session.Event.SUSPENDED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import dev.lockstep.store.ClusterIdentity;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher.WatcherType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SessionTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    @RegisterExtension
    static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();

    private final List<Session.Event> events = new CopyOnWriteArrayList<>();

    @Test
    void firstUsersRaceToCreateOneWholeRoot() {
        List<List<String>> seen = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> TestZooKeeper.allPaths(ZOOKEEPER.renewing().tree()), task -> new Thread(task).start()))
                .limit(4)
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        assertThat(seen)
                .allSatisfy(paths -> assertThat(paths)
                        .containsExactlyInAnyOrderElementsOf(
                                Iterables.concat(Layout.ALL_FOLDERS, List.of(Layout.IDENTITY))));
        assertThat(ZOOKEEPER.renewing().tree().read("/").orElseThrow().data().text())
                .isEqualTo("2");
    }

    @Test
    void aNewerFormatIsRefused() throws Exception {
        ZOOKEEPER.pinned().tree().commit(List.of(Op.update("/", Bytes.of("3"))));

        assertThatThrownBy(ZOOKEEPER::renewing)
                .isInstanceOf(RefusedException.class)
                .hasMessageContainingAll("format 3", "format 2", "upgrade");
    }

    @Test
    void theServerGrantsTimeoutsFromOneSecondToTenMinutes() {
        assertThat(granted(Duration.ofMillis(10_500))).isEqualTo(Duration.ofMillis(10_500));
        assertThat(granted(Duration.ofDays(100))).isEqualTo(Duration.ofMinutes(10));
    }

    private static Duration granted(Duration wanted) {
        return ZOOKEEPER.pinned(ZOOKEEPER.address().withSessionTimeout(wanted)).negotiatedTimeout();
    }

    @Test
    void closingRemovesEphemeralNodesBeforeItReturns() throws Exception {
        Tree observer = ZOOKEEPER.renewing().tree();
        Session session = ZOOKEEPER.pinned();
        session.tree().commit(List.of(Op.createEphemeral("/workers/a", Bytes.EMPTY)));
        assertThat(session.localAddress().isLoopbackAddress()).isTrue();

        session.close();

        assertThat(observer.children("/workers")).isEmpty();
        assertThatThrownBy(() -> session.tree().read("/workers")).isInstanceOf(FencedException.class);
    }

    @Test
    void aCommitWhoseReplyIsLostIsNotSentAgain() throws Exception {
        TcpProxy proxy = ZOOKEEPER.proxy();
        Session session = ZOOKEEPER.pinned(ZOOKEEPER.address(proxy));
        Tree observer = ZOOKEEPER.renewing().tree();
        session.listen(events::add);
        List<Op> enqueue = List.of(new Op.Create("/inbox/r-", Bytes.EMPTY, Op.Mode.PERSISTENT_SEQUENTIAL));
        session.tree().commit(enqueue);

        proxy.dropReplies();
        CompletableFuture<Void> cut = CompletableFuture.runAsync(() -> {
            await().atMost(TIMEOUT).until(() -> observer.children("/inbox").size() == 2);
            proxy.cut();
        });
        assertThatThrownBy(() -> session.tree().commit(enqueue))
                .isInstanceOf(UnreachableException.class)
                .hasMessageContaining("127.0.0.1:" + proxy.port());
        cut.join();
        await().atMost(TIMEOUT).until(() -> !session.isConnected());
        assertThatThrownBy(() -> session.tree().commit(enqueue)).isInstanceOf(UnreachableException.class);
        assertThat(session.awaitConnected(Duration.ofMillis(1))).isFalse();
        proxy.restore();

        assertThat(session.awaitConnected(TIMEOUT)).isTrue();
        assertThat(session.tree().children("/inbox")).hasSize(2);
        assertThat(events).containsExactly(SUSPENDED, RECONNECTED);
    }

    @Test
    void aPinnedSessionIsNeverReplacedEvenForCuratorsRecipes() throws Exception {
        Session session = ZOOKEEPER.pinned();
        session.listen(events::add);
        long id = session.curator().getZookeeperClient().getZooKeeper().getSessionId();

        ZOOKEEPER.expire(session);

        await().atMost(TIMEOUT).until(() -> events.contains(LOST));
        await().atMost(TIMEOUT)
                .until(() -> session.curator().getZookeeperClient().getInstanceIndex() > 1);
        assertThatThrownBy(() -> session.awaitConnected(TIMEOUT)).isInstanceOf(FencedException.class);
        assertThatThrownBy(() -> session.curator().create().forPath("/jobs/late"))
                .isInstanceOf(KeeperException.SessionExpiredException.class);
        assertThat(session.curator().getZookeeperClient().getZooKeeper().getSessionId())
                .isEqualTo(id);
    }

    @Test
    void aPinnedSessionExpiresItselfWhenTheServerIsSilent() {
        TcpProxy proxy = ZOOKEEPER.proxy();
        Session session = ZOOKEEPER.pinned(ZOOKEEPER.address(proxy).withSessionTimeout(Duration.ofSeconds(2)));
        session.listen(events::add);

        proxy.blackHole();

        await().atMost(TIMEOUT).until(() -> events.contains(LOST));
        proxy.restore();
        assertThatThrownBy(() -> session.tree().read("/jobs")).isInstanceOf(FencedException.class);
    }

    @Test
    void aRenewingSessionKeepsItsWatchesThroughAnExpiry() throws Exception {
        Session session = ZOOKEEPER.renewing();
        RecordingWatcher watcher = new RecordingWatcher();
        session.tree().watch("/jobs", watcher);
        session.listen(events::add);

        ZOOKEEPER.expire(session);

        await().atMost(TIMEOUT).until(() -> events.contains(RECONNECTED));
        session.tree().commit(List.of(Op.create("/jobs/1")));
        assertThat(session.tree().children("/jobs")).containsExactly("1");
        assertThat(watcher.events()).containsExactly("reconnected", "CREATED /jobs/1");
        assertThat(events).containsExactly(SUSPENDED, LOST, RECONNECTED);
    }

    @Test
    void closingTheLastWatchOnAPathRemovesTheServersWatch() throws Exception {
        Session session = ZOOKEEPER.pinned();
        Tree.Watch first = session.tree().watch("/jobs", new RecordingWatcher());
        Tree.Watch second = session.tree().watch("/jobs", new RecordingWatcher());

        first.close();
        second.close();

        assertThatThrownBy(() -> session.monitor()
                        .handle()
                        .removeAllWatches(session.address().root() + "/jobs", WatcherType.Any, false))
                .isInstanceOf(KeeperException.NoWatcherException.class);
    }

    @Test
    void readsManyMegabytesInOneCall() throws Exception {
        Tree tree = ZOOKEEPER.pinned().tree();
        Bytes page = Bytes.wrap(new byte[899 * Limits.KIB]);
        List<String> paths = List.of("/bundles/0", "/bundles/1", "/bundles/2");
        for (String path : paths) {
            tree.commit(List.of(Op.create(path, page)));
        }

        assertThat(tree.read(paths))
                .extracting(node -> node.orElseThrow().data())
                .containsExactly(page, page, page);
    }

    @Test
    void aNewerFormatEndsSessionsThatReconnectAndWakesTheirWatchers() throws Exception {
        TcpProxy proxy = ZOOKEEPER.proxy();
        Session renewing = ZOOKEEPER.renewing(ZOOKEEPER.address(proxy));
        Session pinned = ZOOKEEPER.pinned(ZOOKEEPER.address(proxy));
        RecordingWatcher watcher = new RecordingWatcher();
        renewing.tree().watch("/jobs", watcher);

        proxy.cut();
        ZOOKEEPER.pinned().tree().commit(List.of(Op.update("/", Bytes.of("99"))));
        proxy.restore();

        await().atMost(Duration.ofMinutes(1))
                .until(() -> watcher.events().contains("reconnected")
                        && pinned.monitor().hasEnded());
        assertThatThrownBy(() -> renewing.tree().read("/jobs"))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("format 99");
        assertThatThrownBy(() -> pinned.tree().commit(List.of(Op.create("/jobs/1"))))
                .isInstanceOf(FencedException.class)
                .hasMessageContaining("format 99");
    }

    @Test
    void aConnectedSessionDetectsANewerFormatAtItsNextSync() throws Exception {
        Tree tree = ZOOKEEPER.renewing().tree();
        tree.sync();
        ZOOKEEPER.pinned().tree().commit(List.of(Op.update("/", Bytes.of("99"))));

        assertThatThrownBy(tree::sync).isInstanceOf(RefusedException.class).hasMessageContaining("format 99");
    }

    @Test
    void aClusterThatHasNoIdentityYetGetsTheSameOneFromAnyone() throws Exception {
        Tree tree = ZOOKEEPER.pinned().tree();
        ClusterIdentity first = ClusterIdentity.read(tree).orElseThrow();
        tree.commit(List.of(Op.delete(Layout.IDENTITY)));

        assertThat(ClusterIdentity.read(ZOOKEEPER.pinned().tree())).hasValue(first);
        ZOOKEEPER.reset();
        assertThat(ClusterIdentity.read(ZOOKEEPER.pinned().tree()).orElseThrow())
                .isNotEqualTo(first);
    }
}
