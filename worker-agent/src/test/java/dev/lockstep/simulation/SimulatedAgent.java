package dev.lockstep.simulation;

import dev.lockstep.coordination.Lease;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Workers;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.worker.AgentCounters;
import dev.lockstep.worker.Clocks;
import dev.lockstep.worker.Host;
import dev.lockstep.worker.WorkerSession;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** A worker's process: it registers, runs the production {@link WorkerSession}, and registers again when that ends. */
final class SimulatedAgent implements World.Actor, Clocks {
    private static final Lease LEASE = new Lease(Duration.ofMillis(SimulatedConnection.SESSION_MILLIS));

    final WorkerInfo info;
    private final World world;
    private SimulatedConnection link;
    private WorkerSession shift;
    private SimulatedHost host;
    private boolean retiring;
    private long downMillis;
    private long wakeAt;
    /** How far its monotonic clock is behind, from having been frozen whole. */
    private long lagMillis;

    SimulatedAgent(World world, WorkerInfo info) {
        this.world = world;
        this.info = info;
    }

    Optional<SimulatedConnection> link() {
        return Optional.ofNullable(link);
    }

    Optional<SimulatedHost> host() {
        return Optional.ofNullable(host);
    }

    boolean isUp() {
        return link != null;
    }

    void kill(long downMillis) {
        link().ifPresent(SimulatedConnection::kill);
        end(downMillis);
    }

    void terminate(long downMillis) {
        this.downMillis = downMillis;
        retiring = true;
        wakeAt = link == null ? world.now() + downMillis : world.now();
    }

    /** A paused virtual machine: its clock, its watchdog and its tasks all stand still, and then go on. */
    void freezeWhole(long millis) {
        if (host != null && link.frozenUntil() <= world.now()) {
            link.freezeFor(millis);
            host.freezeFor(millis);
            lagMillis += millis;
        }
    }

    void runWatchdog() {
        if (host != null) {
            host.runWatchdog();
        }
    }

    @Override
    public long nanos() {
        return (Math.max(world.now(), link == null || host == null ? 0 : host.frozenUntil()) - lagMillis) * 1_000_000;
    }

    @Override
    public long wallMillis() {
        return world.now();
    }

    @Override
    public long dueAt() {
        return link == null ? wakeAt : Math.max(wakeAt, link.frozenUntil());
    }

    @Override
    public void step() {
        wakeAt = Long.MAX_VALUE;
        SimulatedConnection current = link;
        try {
            if (current == null) {
                register();
            } else {
                work(current);
            }
        } catch (UnreachableException e) {
            if (shift == null) {
                leave(100);
            } else {
                wakeAt = Math.min(wakeAt, world.now() + 200);
            }
        } catch (FencedException | ConflictException e) {
            world.trace(info.name() + " has no registration: " + e.getMessage());
            leave(400);
        } catch (SimulatedConnection.Killed e) {
            world.trace(info.name() + " dies in the middle of a step");
        }
    }

    private void register() throws ConflictException {
        retiring = false;
        SimulatedConnection opened = new SimulatedConnection(world, this::wake);
        link = opened;
        WorkerInfo fresh = WorkerInfo.of(
                info.name(),
                world.token(info.name()),
                info.host(),
                null,
                info.labels(),
                info.resources(),
                info.candidate());
        Function<Host.Events, Host> hosts = events -> {
            if (link != opened) {
                throw new SimulatedConnection.Killed();
            }
            host = new SimulatedHost(world, this, opened, events);
            return host;
        };
        shift = WorkerSession.register(
                fresh, new WorkerSession.Dependencies(opened, LEASE, this, hosts, new AgentCounters(), this::wake));
        opened.writesUnder(Workers.lease(fresh.registration()));
        wake();
    }

    private void work(SimulatedConnection current) {
        WorkerSession working = shift;
        if (retiring) {
            working.beginShutdown();
        }
        long next = working.step().toMillis() + world.now();
        if (link != current) {
            return;
        }
        wakeAt = Math.min(wakeAt, next);
        if (current.hasExpired()) {
            throw new FencedException("expired");
        }
        if (retiring && working.status().allReported()) {
            working.beginShutdown();
            leave(downMillis);
        }
    }

    private void leave(long downMillis) {
        Optional<SimulatedConnection> leaving = link();
        end(downMillis);
        leaving.ifPresent(SimulatedConnection::close);
    }

    private void end(long downMillis) {
        host().ifPresent(SimulatedHost::close);
        link = null;
        shift = null;
        host = null;
        wakeAt = world.now() + downMillis;
    }

    private void wake() {
        if (link != null) {
            wakeAt = world.now();
        }
    }
}
