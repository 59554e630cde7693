package dev.lockstep.coordination;

import static dev.lockstep.coordination.Scripts.eventually;
import static dev.lockstep.coordination.Scripts.longDeadline;
import static dev.lockstep.coordination.Scripts.result;
import static dev.lockstep.coordination.Scripts.shortDeadline;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.connection.Session;
import dev.lockstep.connection.TcpProxy;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.store.Layout;
import dev.lockstep.store.LockTicket;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LocksTest {
    @RegisterExtension
    static final Scripts SCRIPTS = new Scripts();

    private final TestZooKeeper zooKeeper = SCRIPTS.zooKeeper();

    private record Waiter(Session session, ObservedTree tree, LockTicket ticket, Future<Boolean> turn) {}

    private static Waiter queue(Session session, String who) throws InterruptedException {
        ObservedTree tree = new ObservedTree(session.tree());
        Locks locks = new Locks(tree);
        LockTicket ticket = locks.request("db/main", who, longDeadline());
        Future<Boolean> turn = SCRIPTS.start(() -> locks.awaitTurn(ticket, longDeadline()));
        eventually().until(() -> turn.isDone() || !tree.watched.isEmpty());
        return new Waiter(session, tree, ticket, turn);
    }

    @Test
    void servesInOrderAndAReleaseWakesOnlyTheNext() throws Exception {
        Waiter first = queue(zooKeeper.pinned(), "first");
        Waiter second = queue(zooKeeper.pinned(), "second");
        Waiter third = queue(zooKeeper.pinned(), "third");
        Tree tree = SCRIPTS.tree();
        assertThat(result(first.turn)).isTrue();
        assertThat(new Locks(tree).list())
                .containsExactly(new Locks.Held("db/main", "first", List.of("second", "third")));
        assertThat(third.tree.watched).containsExactly(second.ticket.path());

        first.session.close();
        assertThat(result(second.turn)).isTrue();
        assertThat(third.turn).isNotDone();
        assertThat(third.tree.events).hasValue(0);

        second.session.close();
        assertThat(result(third.turn)).isTrue();
        third.session.close();
        assertThat(tree.children(Layout.LOCKS)).isEmpty();
    }

    @Test
    void whenAWaiterDiesTheNextMovesUpWithoutGettingTheLock() throws Exception {
        Waiter holder = queue(zooKeeper.pinned(), "holder");
        Waiter dying = queue(zooKeeper.pinned(), "dying");
        Waiter last = queue(zooKeeper.pinned(), "last");

        dying.session.close();

        eventually().until(() -> last.tree.watched.contains(holder.ticket.path()));
        assertThat(last.turn).isNotDone();
    }

    @Test
    void tokensRiseEvenAfterTheLockWasFree() throws Exception {
        Waiter first = queue(zooKeeper.pinned(), "first");
        first.session.close();

        assertThat(Locks.token(queue(zooKeeper.pinned(), "second").ticket)).isGreaterThan(Locks.token(first.ticket));
        assertThat(Locks.token(first.ticket)).isPositive();
    }

    @Test
    void aLostRequestOrReplyMakesExactlyOneTicket() throws Exception {
        ObservedTree tree = new ObservedTree(SCRIPTS.tree());

        tree.loseReply.set(true);
        LockTicket first = new Locks(tree).request("a", "me", longDeadline());
        tree.loseRequest.set(true);
        LockTicket second = new Locks(tree).request("b", "me", longDeadline());

        assertThat(LockTicket.readAll(tree)).containsExactly(first, second);
    }

    @Test
    void waitsBehindAPhaseButNotBehindAnotherLock() throws Exception {
        Tree tree = SCRIPTS.tree();
        tree.commit(
                List.of(LockTicket.request("db", LockTicket.PHASE + "1", "a phase", Op.Mode.PERSISTENT_SEQUENTIAL)));
        Locks locks = new Locks(tree);

        LockTicket behind = locks.request("db", "script", longDeadline());
        assertThat(locks.awaitTurn(behind, shortDeadline())).isFalse();
        assertThat(locks.blocker(behind, longDeadline())).contains("a phase");
        assertThat(locks.awaitTurn(locks.request("db~2", "script", longDeadline()), shortDeadline()))
                .isTrue();
    }

    @Test
    void aReleaseDuringADisconnectIsNotMissed() throws Exception {
        TcpProxy proxy = zooKeeper.proxy();
        Waiter holder = queue(zooKeeper.pinned(), "holder");
        Waiter waiter = queue(zooKeeper.pinned(zooKeeper.address(proxy)), "waiter");

        proxy.cut();
        holder.session.close();
        proxy.restore();

        assertThat(result(waiter.turn)).isTrue();
    }

    @Test
    void aWaiterWhoseTicketIsGoneNeverGetsTheLock() throws Exception {
        Waiter holder = queue(zooKeeper.pinned(), "holder");
        Waiter waiter = queue(zooKeeper.pinned(), "waiter");

        holder.tree.commit(List.of(Op.delete(waiter.ticket.path()), Op.delete(holder.ticket.path())));

        assertThatThrownBy(() -> result(waiter.turn)).hasCauseInstanceOf(FencedException.class);
    }
}
