package dev.lockstep.coordination;

import static dev.lockstep.coordination.Scripts.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.connection.Session;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ClusterConfigTest {
    @RegisterExtension
    static final Scripts SCRIPTS = new Scripts();

    private final TestZooKeeper zooKeeper = SCRIPTS.zooKeeper();
    private final Tree tree = SCRIPTS.tree();
    private final ClusterConfig config = new ClusterConfig(tree);
    private final AtomicReference<Map<String, String>> seen = new AtomicReference<>();

    private void awaitSeen(Map<String, String> expected) {
        eventually().untilAsserted(() -> assertThat(seen).hasValue(expected));
    }

    @Test
    void keepsValuesAsTheyWereGiven() {
        config.set("db.url", "old");
        config.set("db.url", " 'é'\n$x\n");
        config.set("EMPTY", "");

        assertThat(config.get("db.url")).contains(" 'é'\n$x\n");
        assertThat(config.list()).containsExactly(Map.entry("EMPTY", ""), Map.entry("db.url", " 'é'\n$x\n"));
        assertThat(config.delete("EMPTY")).isTrue();
        assertThat(config.delete("EMPTY")).isFalse();
        assertThat(config.get("EMPTY")).isEmpty();
    }

    @Test
    void refusesKeysThatAreNotPlainFileNames() {
        for (String key : List.of("", ".", "..", ".hidden", "-rf", "a/b", "a b", "a\n", "é", "k".repeat(129))) {
            assertThatThrownBy(() -> config.set(key, "x")).as(key).isInstanceOf(RefusedException.class);
        }
        config.set("k".repeat(128), "x");
        assertThat(config.list()).containsOnlyKeys("k".repeat(128));
    }

    @Test
    void refusesWhatIsPastALimitAndKeepsWhatItHad() throws ConflictException {
        String largest = "é".repeat(Limits.VALUE_BYTES / 2);
        config.set("a", largest);
        assertThatThrownBy(() -> config.set("a", largest + "x")).hasMessageContaining("64 KiB");
        assertThat(config.get("a")).contains(largest);

        tree.commit(IntStream.range(1, ClusterConfig.MAX_KEYS)
                .mapToObj(key -> Op.create(Layout.CONFIG + "/" + key))
                .toList());
        assertThatThrownBy(() -> config.set("b", "x")).hasMessageContaining("1,000 keys");
        config.set("a", "can still change");
        assertThat(config.list()).hasSize(ClusterConfig.MAX_KEYS).containsEntry("a", "can still change");
    }

    @Test
    void aWatchReadsEverythingFirstAndThenOnlyWhatChanged() {
        config.set("a", "1");
        config.set("b.c", "1");
        ObservedTree observed = new ObservedTree(SCRIPTS.tree());
        try (Tree.Watch watch = new ClusterConfig(observed).watch(seen::set)) {
            assertThat(seen).hasValue(Map.of("a", "1", "b.c", "1"));
            observed.traffic.set(0);

            config.set("b.c", "2");
            awaitSeen(Map.of("a", "1", "b.c", "2"));
            assertThat(observed.traffic).as("an event and a read").hasValue(2);
            config.delete("a");
            awaitSeen(Map.of("b.c", "2"));
        }
        assertThat(observed.watched).isEmpty();
    }

    @Test
    void aWatchIsRightAgainAfterItsSessionWasReplaced() {
        TcpProxy proxy = zooKeeper.proxy();
        Session session = zooKeeper.renewing(zooKeeper.address(proxy));
        config.set("changed", "1");
        config.set("deleted", "1");
        try (Tree.Watch watch = new ClusterConfig(session.tree()).watch(seen::set)) {
            proxy.cut();
            zooKeeper.expire(session);
            config.set("changed", "2");
            config.delete("deleted");
            proxy.restore();
            awaitSeen(Map.of("changed", "2"));

            config.set("later", "3");
            awaitSeen(Map.of("changed", "2", "later", "3"));
        }
    }

    @Test
    void aListenerThatFailedIsCalledAgain() {
        AtomicBoolean diskFull = new AtomicBoolean();
        try (Tree.Watch watch = config.watch(values -> {
            if (diskFull.getAndSet(false)) {
                throw new IllegalStateException("the disk is full");
            }
            seen.set(values);
        })) {
            diskFull.set(true);
            config.set("a", "1");
            awaitSeen(Map.of("a", "1"));
        }
    }
}
