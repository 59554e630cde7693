package dev.lockstep.simulation;

import dev.lockstep.connection.MemorySession;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Node;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.zookeeper.Watcher;

/**
 * A process's connection to the store, with the delays of its events and the expiry of its session. It is less careful
 * than production: like Curator left to itself, it carries on under a new session after an expiry. So nothing but the
 * fences keeps a stale writer out.
 */
final class SimulatedConnection implements Tree, World.Actor {
    static final long SESSION_MILLIS = 4_000;

    private final World world;
    private final Runnable wake;
    /** How often its events fall behind its reads. */
    private final double lag;

    /** Whether its process knows only format 1. */
    final boolean old;

    long commits;

    private MemorySession session;
    private String authority;
    private boolean knownToHaveExpired;
    private long learnsOfExpiryAt = Long.MAX_VALUE;
    private long cutUntil;
    private long frozenUntil;
    private long eventsHeldUntil;
    private long silentSince = Long.MAX_VALUE;
    private boolean cut;
    private boolean dead;

    /** Unwinds the step of a process that was killed in the middle of it. */
    static final class Killed extends Error {
        private static final long serialVersionUID = 1;
    }

    SimulatedConnection(World world, Runnable wake) {
        this.world = world;
        this.wake = wake;
        this.lag = world.chance(0.7) ? world.lag : 0;
        this.old = world.chance(world.oldPrograms);
        this.session = world.store.open();
        world.links.add(this);
    }

    /** Tells the checker which node must exist whenever this process writes. */
    void writesUnder(String node) {
        authority = node;
    }

    void cutFor(long millis) {
        cut = true;
        cutUntil = Math.max(cutUntil, world.now() + millis);
        session.disconnect();
        fallSilent();
    }

    void freezeFor(long millis) {
        frozenUntil = Math.max(frozenUntil, world.now() + millis);
        fallSilent();
    }

    void holdEventsFor(long millis) {
        eventsHeldUntil = world.now() + millis;
    }

    void loseNextReply() {
        session.loseNextReply();
    }

    /** The process is gone, and its session is left to expire. */
    void kill() {
        dead = true;
        session.disconnect();
        fallSilent();
    }

    /** Ends the session at once if the store can be reached. */
    void close() {
        if (!cut && !dead) {
            session.expire();
            world.links.remove(this);
        }
        kill();
    }

    long frozenUntil() {
        return frozenUntil;
    }

    boolean hasAllEvents() {
        return !cut && silentSince == Long.MAX_VALUE && session.isConnected() && !session.hasEvents();
    }

    boolean isConnected() {
        return !cut;
    }

    /** Whether the process could know by now that its session has expired. */
    boolean hasExpired() {
        return knownToHaveExpired;
    }

    private void fallSilent() {
        silentSince = Math.min(silentSince, world.now());
    }

    private long audibleAt() {
        return dead ? Long.MAX_VALUE : Math.max(cutUntil, frozenUntil);
    }

    @Override
    public long dueAt() {
        if (silentSince != Long.MAX_VALUE) {
            return session.isExpired() ? audibleAt() : Math.min(audibleAt(), silentSince + SESSION_MILLIS);
        }
        return Math.min(learnsOfExpiryAt, session.hasEvents() ? eventsHeldUntil : Long.MAX_VALUE);
    }

    @Override
    public void step() {
        if (silentSince == Long.MAX_VALUE && world.now() >= learnsOfExpiryAt) {
            learnsOfExpiryAt = Long.MAX_VALUE;
            knownToHaveExpired = true;
            wake.run();
        } else if (silentSince == Long.MAX_VALUE) {
            do {
                session.deliverOne();
            } while (session.hasEvents() && world.chance(0.7));
            if (world.chance(lag)) {
                holdEventsFor(world.random.nextInt(150));
            }
        } else if (world.now() >= audibleAt()) {
            comeBack();
        } else {
            world.trace("the session of " + authority + " expires");
            session.expire();
            if (dead) {
                world.links.remove(this);
            }
        }
    }

    private void comeBack() {
        silentSince = Long.MAX_VALUE;
        cut = false;
        if (session.isExpired()) {
            learnsOfExpiryAt = Math.min(learnsOfExpiryAt, world.now() + world.random.nextInt(1_000));
            session = world.store.open();
        } else {
            session.reconnect();
        }
        wake.run();
    }

    private void pause() {
        world.interleave();
        while (!dead && world.now() < frozenUntil) {
            world.runUntil(() -> false, frozenUntil);
        }
        if (dead) {
            throw new Killed();
        }
        if (silentSince != Long.MAX_VALUE && world.now() >= audibleAt()) {
            comeBack();
        }
        if (cut) {
            throw new UnreachableException("cut off", null);
        }
    }

    @Override
    public List<Optional<Node>> read(List<String> paths) {
        return eachApart(paths, path -> session.read(path).map(node -> old ? FormatOne.read(path, node) : node));
    }

    @Override
    public List<List<String>> children(List<String> paths) {
        return eachApart(paths, path -> session.children(path));
    }

    /** The reads of one round trip are not one snapshot. */
    private <T> List<T> eachApart(List<String> paths, Function<String, T> read) {
        List<T> found = new ArrayList<>();
        for (String path : paths) {
            if (found.isEmpty() || world.chance(0.2)) {
                pause();
            }
            found.add(read.apply(path));
        }
        return found;
    }

    @Override
    public void commit(List<Op> operations) throws ConflictException {
        pause();
        List<Op> sent = world.sabotage.apply(
                old ? operations.stream().map(FormatOne::write).toList() : operations, world.store);
        Runnable afterwards = world.checker.beforeCommit(authority, sent);
        long before = world.store.transactions();
        try {
            session.commit(sent);
        } catch (UnreachableException e) {
            cutFor(world.random.nextInt(300));
            throw e;
        } finally {
            if (world.store.transactions() > before) {
                commits++;
                afterwards.run();
            }
        }
        world.interleave();
    }

    @Override
    public Watch watch(String path, Watcher watcher) {
        pause();
        return session.watch(path, watcher);
    }
}
