package dev.lockstep.benchmarks;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.lockstep.agent.Activity;
import dev.lockstep.agent.Clocks;
import dev.lockstep.agent.Shift;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.connection.Session;
import dev.lockstep.coordination.Bell;
import dev.lockstep.coordination.Lease;
import dev.lockstep.coordinator.Coordinator;
import dev.lockstep.job.Bytes;
import dev.lockstep.job.Resources;
import dev.lockstep.job.WorkerInfo;
import dev.lockstep.scheduler.Retention;
import dev.lockstep.store.ConflictException;
import dev.lockstep.store.Fence;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Op;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * The production code of a worker or of the coordinator, on a counted ZooKeeper session of its own.
 *
 * @param bell rung when there is something new for a step to look at
 * @param step acts, and returns how long to wait for the bell before the next step
 */
record Actor(Session session, CountingTree tree, Bell bell, Supplier<Duration> step) {
    private static final String GUARD = "/sole-coordinator";

    /** Registers a worker with a {@link StubHost}. */
    static Actor worker(ClusterAddress address, Clocks clocks, String name, long slots, Duration taskTime)
            throws ConflictException {
        Session session = Session.pinned(address);
        CountingTree tree = new CountingTree(session.tree());
        Bell bell = new Bell();
        AtomicReference<StubHost> opened = new AtomicReference<>();
        Shift shift = Shift.register(
                WorkerInfo.of(
                        name, name, "127.0.0.1", null, Map.of(), new Resources(Map.of(Resources.SLOTS, slots)), false),
                new Shift.Setting(
                        tree,
                        new Lease(session.negotiatedTimeout()),
                        clocks,
                        events -> opened.updateAndGet(none -> new StubHost(events, clocks, taskTime)),
                        new Activity(),
                        bell::ring));
        StubHost host = requireNonNull(opened.get());
        return new Actor(session, tree, bell, () -> {
            host.tell();
            return Comparators.min(shift.step(), host.untilNews());
        });
    }

    /** It has no rival, so it skips the election and is fenced by a plain node. */
    static Actor coordinator(ClusterAddress address, Clocks clocks) throws ConflictException {
        Session session = Session.pinned(address);
        session.tree().commit(List.of(Op.createEphemeral(GUARD, Bytes.EMPTY)));
        CountingTree tree = new CountingTree(session.tree());
        Bell bell = new Bell();
        Coordinator coordinator =
                new Coordinator(tree, new Fence(GUARD, Layout.EPOCH), Retention.DEFAULT, line -> {}, bell::ring);
        return new Actor(session, tree, bell, () -> {
            long wakeAt = coordinator.step(clocks.wallMillis());
            return Duration.ofMillis(Math.max(0, wakeAt - clocks.wallMillis()));
        });
    }
}
