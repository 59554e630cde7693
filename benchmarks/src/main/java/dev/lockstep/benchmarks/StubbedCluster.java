package dev.lockstep.benchmarks;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.worker.Clocks;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A coordinator and any number of workers with stubbed launching, each on a thread of this JVM. */
final class StubbedCluster implements AutoCloseable {
    private final ClusterAddress address;
    private final List<Actor> actors = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private volatile boolean closed;
    private volatile @Nullable RuntimeException failure;

    StubbedCluster(ClusterAddress address) throws ConflictException {
        this.address = address;
        start(Actor.coordinator(address, Clocks.SYSTEM));
    }

    /** Adds workers of one slot, whose tasks end at once. */
    void growTo(int workers) throws ConflictException {
        while (actors.size() <= workers) {
            start(Actor.worker(address, Clocks.SYSTEM, "w" + actors.size(), 1, Duration.ZERO));
        }
    }

    private void start(Actor actor) {
        Thread thread = new Thread(() -> {
            try {
                while (!closed) {
                    actor.wakeSignal().await(actor.step().get());
                }
            } catch (RuntimeException e) {
                failure = e;
            } finally {
                actor.session().close();
            }
        });
        thread.setDaemon(true);
        thread.start();
        actors.add(actor);
        threads.add(thread);
    }

    /** Throws what has ended a worker or the coordinator, if anything has. */
    void requireWhole() {
        if (failure != null) {
            throw new IllegalStateException("the fleet has lost a member: " + failure, failure);
        }
    }

    /** The counts since the last call. */
    Usage take() {
        requireWhole();
        return Usage.take(actors);
    }

    @Override
    public void close() {
        closed = true;
        actors.forEach(actor -> actor.wakeSignal().signal());
        threads.forEach(Uninterruptibles::joinUninterruptibly);
    }
}
