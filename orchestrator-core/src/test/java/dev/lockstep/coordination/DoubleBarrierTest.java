package dev.lockstep.coordination;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.lockstep.connection.Session;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each case is one that Curator's {@code DistributedDoubleBarrier} gets wrong. */
class DoubleBarrierTest {

    @RegisterExtension
    static final TestZooKeeper ZOOKEEPER = TestZooKeeper.start();

    private static int jobs;

    private final DoubleBarrier barrier = new DoubleBarrier(new PhaseId(++jobs, 1));
    private Tree coordinator;

    @BeforeEach
    void open() throws ConflictException {
        coordinator = ZOOKEEPER.pinned().tree();
        coordinator.commit(List.of(barrier.open()));
    }

    private Session enter(String name, Session session) throws ConflictException {
        session.tree().commit(List.of(barrier.enter(new Member(name, name, 0, List.of()))));
        return session;
    }

    private void assertRejected(List<Op> operations, ConflictException.Reason reason) {
        assertThatThrownBy(() -> coordinator.commit(operations))
                .isInstanceOfSatisfying(
                        ConflictException.class, e -> assertThat(e.reason()).isEqualTo(reason));
    }

    @Test
    void aDisconnectDoesNotReleaseOneMemberOfFive() throws Exception {
        TcpProxy proxy = ZOOKEEPER.proxy();
        try (Session session = enter("a", Session.pinned(ZOOKEEPER.address(proxy)))) {
            proxy.cut();
            await().until(() -> !session.isConnected());
            proxy.restore();
            await().atMost(Duration.ofMinutes(1)).until(session::isConnected);

            assertRejected(barrier.release(List.of("a", "b", "c", "d", "e")), ConflictException.Reason.NO_NODE);
            assertThat(barrier.members(coordinator)).extracting(Member::worker).containsExactly("a");
        }
    }

    @Test
    void nobodyGetsPastWhileOnePeerStillWorks() throws Exception {
        Session quick = enter("quick", ZOOKEEPER.pinned());
        Session slow = enter("slow", ZOOKEEPER.pinned());
        quick.tree().commit(List.of(barrier.leave("quick")));

        assertRejected(List.of(barrier.close()), ConflictException.Reason.NOT_EMPTY);

        slow.tree().commit(List.of(barrier.leave("slow")));
        coordinator.commit(List.of(barrier.close()));
    }

    @Test
    void aMemberThatDiedAfterItWasCountedFailsTheRelease() throws Exception {
        enter("a", ZOOKEEPER.pinned());
        Session expiring = enter("b", ZOOKEEPER.pinned());
        List<Op> release = barrier.release(
                barrier.members(coordinator).stream().map(Member::registration).toList());

        ZOOKEEPER.expire(expiring);
        await().until(() -> barrier.members(coordinator).size() == 1);

        assertRejected(release, ConflictException.Reason.NO_NODE);
    }

    @Test
    void aMemberThatGaveUpNoLongerCounts() throws Exception {
        enter("impatient", ZOOKEEPER.pinned()).tree().commit(List.of(barrier.leave("impatient")));
        enter("late", ZOOKEEPER.pinned());

        assertRejected(barrier.release(List.of("impatient", "late")), ConflictException.Reason.NO_NODE);
    }

    @Test
    void nobodyEntersOnceItHasClosed() throws Exception {
        coordinator.commit(List.of(barrier.close()));

        assertThatThrownBy(() -> enter("late", ZOOKEEPER.pinned())).isInstanceOf(ConflictException.class);
    }
}
