package dev.lockstep.simulation;

import dev.lockstep.coordinator.Coordinator;
import dev.lockstep.coordinator.CoordinatorProbe;
import dev.lockstep.coordinator.SteadyClock;
import dev.lockstep.scheduler.state.DecisionTime;
import dev.lockstep.store.Layout;
import dev.lockstep.store.StoredArchive;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Fence;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.Bytes;
import java.util.List;
import java.util.Optional;

/** A process that stands for coordinator, and runs the production {@link Coordinator} while it leads. */
final class SimulatedCandidate implements World.Actor {
    private final World world;
    private final String name;
    private SimulatedConnection link;
    private String node;
    private Coordinator coordinator;
    private long wakeAt;
    private SteadyClock clock = new SteadyClock();
    private long busyUntil;
    private long clockError;
    private long clockWrongUntil;

    SimulatedCandidate(World world, String name) {
        this.world = world;
        this.name = name;
    }

    Optional<SimulatedConnection> link() {
        return Optional.ofNullable(link);
    }

    boolean leads() {
        return coordinator != null;
    }

    void kill(long downMillis) {
        link().ifPresent(SimulatedConnection::kill);
        clock = new SteadyClock();
        forget();
        wakeAt = world.now() + downMillis;
    }

    void shiftClock(long error, long millis) {
        now();
        clockError = error;
        clockWrongUntil = world.now() + millis;
        wake();
    }

    private DecisionTime now() {
        return clock.read(world.now() + (world.now() < clockWrongUntil ? clockError : 0), world.now());
    }

    private void lead() {
        Coordinator leading = coordinator;
        SimulatedConnection own = link;
        Fence fence = new Fence(node, Layout.EPOCH);
        long started = world.now();
        long commits = own.commits;
        DecisionTime time = now();
        long delay = leading.step(time) - time.millis();
        // A step at the limits is large. If it took no time, a pause of seconds would hold thousands of them.
        busyUntil = world.scenario == Scenario.RANDOM ? 0 : world.now() + 30;
        // While its clock may yet jump, it looks at it every second, as a real candidate always does.
        boolean settled = time.millis() == started && started >= clockWrongUntil;
        wakeAt = Math.min(
                wakeAt,
                settled && delay > Long.MAX_VALUE / 2
                        ? Long.MAX_VALUE
                        : started + Math.min(delay, settled ? delay : 1_000));
        if (link == own && own.hasExpired()) {
            throw new FencedException("expired");
        }
        if (link == own
                && !own.old
                && own.commits > commits
                && world.store.read(fence.guard()).isPresent()) {
            world.checker.onDecided(leading, fence, own.hasAllEvents());
        }
    }

    /** As when a latch gives up its node after a reconnection: the session lives on, but another is elected. */
    void depose() {
        if (node != null && world.store.read(node).isPresent()) {
            Users.commitAsOperator(world, Op.delete(node));
        }
    }

    private void forget() {
        link = null;
        node = null;
        coordinator = null;
    }

    private boolean isFirst() {
        return world.store.children(Layout.ELECTION).stream()
                .findFirst()
                .filter(first -> node.endsWith(first))
                .isPresent();
    }

    @Override
    public long dueAt() {
        if (link == null) {
            return wakeAt;
        }
        boolean news = coordinator == null
                && node != null
                && (isFirst() || world.store.read(node).isEmpty());
        return Math.max(Math.max(link.frozenUntil(), busyUntil), news ? 0 : wakeAt);
    }

    @Override
    public void step() {
        wakeAt = Long.MAX_VALUE;
        try {
            if (link == null) {
                stand();
            } else if (coordinator != null) {
                lead();
            } else if (isFirst()) {
                world.trace(name + " leads");
                link.writesUnder(node);
                coordinator = CoordinatorProbe.create(
                        link,
                        new FaultyArchive(world, new StoredArchive(link)),
                        new Fence(node, Layout.EPOCH),
                        world.checker::onLogged,
                        this::wake);
                wake();
            } else if (world.store.read(node).isEmpty()) {
                throw new FencedException("it lost its place");
            }
        } catch (UnreachableException e) {
            if (coordinator == null) {
                standDown();
            }
        } catch (FencedException | ConflictException e) {
            standDown();
        } catch (SimulatedConnection.Killed e) {
            world.trace(name + " dies in the middle of a step");
        }
    }

    private void stand() throws ConflictException {
        SimulatedConnection opened = new SimulatedConnection(world, this::wake);
        link = opened;
        opened.commit(List.of(
                new Op.Create(Layout.ELECTION + "/latch", Bytes.of(world.token(name)), Op.Mode.EPHEMERAL_SEQUENTIAL)));
        if (link == opened) {
            node = Layout.below(Layout.ELECTION, world.store.children(Layout.ELECTION)).stream()
                    .filter(path ->
                            world.store.read(path).orElseThrow().data().text().startsWith(name))
                    .reduce((older, newer) -> newer)
                    .orElse(Layout.ELECTION + "/gone");
        }
    }

    private void standDown() {
        world.trace(name + " stands down");
        link().ifPresent(SimulatedConnection::close);
        forget();
        wakeAt = world.now() + 100;
    }

    private void wake() {
        if (link != null) {
            wakeAt = world.now();
        }
    }
}
