package dev.lockstep.coordination;

import static dev.lockstep.coordination.Scripts.eventually;
import static dev.lockstep.coordination.Scripts.longDeadline;
import static dev.lockstep.coordination.Scripts.result;
import static dev.lockstep.coordination.Scripts.shortDeadline;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.connection.Session;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class GateTest {
    @RegisterExtension
    static final Scripts SCRIPTS = new Scripts();

    private static final String NAME = "eu/west 1";

    private final TestZooKeeper zooKeeper = SCRIPTS.zooKeeper();
    private final Tree tree = SCRIPTS.tree();

    private Gate gate() {
        return new Gate(zooKeeper.pinned(), NAME);
    }

    /** What the coordinator looks at. */
    private boolean isClosed() {
        return tree.read(Layout.named(Layout.GATES, NAME)).isPresent();
    }

    @Test
    void staysClosedAfterItsCloserHasGoneUntilItIsOpened() throws Exception {
        Gate gate = gate();
        assertThat(gate.awaitOpen(shortDeadline())).isTrue();
        try (Session closer = zooKeeper.pinned()) {
            new Gate(closer, NAME).close("ada");
            new Gate(closer, NAME).close("bob");
        }
        Future<Boolean> waiter = SCRIPTS.start(() -> gate().awaitOpen(longDeadline()));

        assertThat(gate.awaitOpen(shortDeadline())).isFalse();
        assertThat(Gate.list(tree)).containsExactly(new Gate.Closed(NAME, List.of("ada")));
        assertThat(gate.open()).isTrue();
        assertThat(result(waiter)).isTrue();
        assertThat(gate.open()).isFalse();
        assertThat(tree.children(Layout.GATES)).isEmpty();
    }

    @Test
    void overlappingHoldsKeepItClosedUntilTheLastEnds() {
        Gate first = gate();
        Gate second = gate();
        first.hold("first");
        second.hold("second");
        assertThat(first.closedBy()).containsExactly("first", "second");

        first.release();
        assertThat(isClosed()).isTrue();
        second.release();
        assertThat(isClosed()).isFalse();
    }

    @Test
    void aHoldNeverOpensAGateThatWasClosedBeforeOrDuringIt() {
        Gate gate = gate();
        gate.close("before");
        gate.hold("command");
        gate.release();
        assertThat(gate.closedBy()).containsExactly("before");

        gate.open();
        gate.hold("command");
        gate.close("during");
        gate.release();
        assertThat(gate.closedBy()).containsExactly("during");
    }

    @Test
    void opensByItselfWhenItsLastHolderDies() {
        Session holder = zooKeeper.pinned();
        new Gate(holder, NAME).hold("command");
        assertThat(isClosed()).isTrue();

        zooKeeper.expire(holder);

        eventually().until(() -> !isClosed());
    }

    /** A server never removes a persistent node, so this one stands for a container that it is slow to remove. */
    @Test
    void aWaiterDoesNotDependOnTheServerToRemoveAGateWithoutClosers() throws Exception {
        tree.commit(List.of(Op.create(Layout.named(Layout.GATES, NAME))));
        Session holder = zooKeeper.pinned();
        new Gate(holder, NAME).hold("command");
        Future<Boolean> waiter = SCRIPTS.start(() -> gate().awaitOpen(longDeadline()));
        assertThat(gate().awaitOpen(shortDeadline())).isFalse();

        holder.close();

        assertThat(result(waiter)).isTrue();
    }

    @Test
    void aWaiterOutlastsADisconnect() throws Exception {
        TcpProxy proxy = zooKeeper.proxy();
        Session session = zooKeeper.renewing(zooKeeper.address(proxy));
        Gate gate = gate();
        gate.close("ada");
        Future<Boolean> waiter = SCRIPTS.start(() -> new Gate(session, NAME).awaitOpen(longDeadline()));
        assertThat(gate.awaitOpen(shortDeadline())).isFalse();

        proxy.cut();
        eventually().until(() -> !session.isConnected());
        assertThat(waiter).isNotDone();
        gate.open();
        proxy.restore();

        assertThat(result(waiter)).isTrue();
    }
}
