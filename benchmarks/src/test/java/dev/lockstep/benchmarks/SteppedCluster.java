package dev.lockstep.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.client.internal.Operations;
import dev.lockstep.client.internal.ReadModel;
import dev.lockstep.connection.TestZooKeeper;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.JobFile;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.tree.ConflictException;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.worker.Clocks;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * A coordinator and workers on real ZooKeeper sessions, stepped in turn by the test's thread on a clock that moves only
 * when all of them wait. So the same job makes the same requests on any machine, however busy.
 */
final class SteppedCluster implements Clocks {
    private static final int MOST_ROUNDS = 10_000;
    /** Of a fixed length, like every other time that is stored. */
    private static final long START_MILLIS = 2_000_000_000_000L;

    private final TestZooKeeper zooKeeper;
    private final Duration taskTime;
    private final Tree observer;
    private final List<Actor> actors = new ArrayList<>();
    private final Map<Actor, Long> dueNanos = new IdentityHashMap<>();
    private long nanos;

    /** Takes a new, empty part of the server, and ends the sessions of the cluster before. */
    SteppedCluster(TestZooKeeper zooKeeper, Duration taskTime) throws ConflictException {
        zooKeeper.reset();
        this.zooKeeper = zooKeeper;
        this.taskTime = taskTime;
        this.observer = zooKeeper.renewing().tree();
        actors.add(Actor.coordinator(zooKeeper.address(), this));
    }

    SteppedCluster growTo(int workers, int slots) throws ConflictException {
        while (actors.size() <= workers) {
            actors.add(Actor.worker(zooKeeper.address(), this, "w%03d".formatted(actors.size()), slots, taskTime));
        }
        settle();
        return this;
    }

    static Submission job(String yaml) {
        return JobFile.readDetached(new ByteArrayInputStream(yaml.getBytes(UTF_8)), "job.yaml", Map.of());
    }

    /** Runs a job, which must succeed with this many tasks, and returns what that took. */
    Usage run(String yaml, int tasks) {
        take();
        String id = new Operations(observer).submit(job(yaml), null);
        settle();
        for (int round = 0; !new Jobs(observer).find(id).orElseThrow().state().finished(); round++) {
            assertThat(round).as("rounds until %s ends", id).isLessThan(MOST_ROUNDS);
            nanos = Collections.min(dueNanos.values());
            settle();
        }
        LocalCluster.requireDone(new ReadModel(observer).status(id), tasks);
        return take();
    }

    void pass(Duration time) {
        settle();
        nanos += time.toNanos();
        settle();
    }

    /** Steps whoever has been woken or is due, until nobody has. */
    void settle() {
        boolean stepped = true;
        for (int round = 0; stepped; round++) {
            assertThat(round).as("rounds in which no time passes").isLessThan(MOST_ROUNDS);
            stepped = false;
            for (Actor actor : actors) {
                actor.tree().catchUp();
                if (actor.wakeSignal().await(Duration.ZERO) || dueNanos.getOrDefault(actor, 0L) <= nanos) {
                    dueNanos.put(
                            actor,
                            nanos
                                    + Math.min(
                                            NANOSECONDS.convert(actor.step().get()),
                                            Duration.ofDays(1).toNanos()));
                    stepped = true;
                }
            }
        }
    }

    Usage take() {
        return Usage.take(actors);
    }

    Tree observer() {
        return observer;
    }

    @Override
    public long nanos() {
        return nanos;
    }

    @Override
    public long wallMillis() {
        return START_MILLIS + NANOSECONDS.toMillis(nanos);
    }

    void close() {
        actors.forEach(actor -> actor.session().close());
    }
}
