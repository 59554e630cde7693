package dev.lockstep.simulation;

import dev.lockstep.coordinator.Coordinator;
import dev.lockstep.job.Bytes;
import dev.lockstep.scheduler.Retention;
import dev.lockstep.store.ConflictException;
import dev.lockstep.store.Fence;
import dev.lockstep.store.FencedException;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Op;
import dev.lockstep.store.UnreachableException;
import java.util.List;
import java.util.Optional;

/** A process that stands for coordinator, and runs the production {@link Coordinator} while it leads. */
final class SimulatedCandidate implements World.Actor {
    private final World world;
    private final String name;
    private Link link;
    private String node;
    private Coordinator coordinator;
    private long wakeAt;

    SimulatedCandidate(World world, String name) {
        this.world = world;
        this.name = name;
    }

    Optional<Link> link() {
        return Optional.ofNullable(link);
    }

    boolean leads() {
        return coordinator != null;
    }

    void kill(long downMillis) {
        link().ifPresent(Link::kill);
        forget();
        wakeAt = world.now() + downMillis;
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
        return Math.max(link.frozenUntil(), news ? 0 : wakeAt);
    }

    @Override
    public void step() {
        wakeAt = Long.MAX_VALUE;
        try {
            if (link == null) {
                stand();
            } else if (coordinator != null) {
                long next = coordinator.step(world.now());
                wakeAt = Math.min(wakeAt, next);
                if (link != null && link.hasExpired()) {
                    throw new FencedException("expired");
                }
            } else if (isFirst()) {
                world.trace(name + " leads");
                link.writesUnder(node);
                coordinator = new Coordinator(
                        link, new Fence(node, Layout.EPOCH), Retention.DEFAULT, world::trace, this::wake);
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
        } catch (Link.Killed e) {
            world.trace(name + " dies in the middle of a step");
        }
    }

    private void stand() throws ConflictException {
        Link opened = new Link(world, this::wake);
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
        link().ifPresent(Link::close);
        forget();
        wakeAt = world.now() + 100;
    }

    private void wake() {
        if (link != null) {
            wakeAt = world.now();
        }
    }
}
