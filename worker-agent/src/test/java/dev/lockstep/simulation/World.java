package dev.lockstep.simulation;

import dev.lockstep.connection.MemoryStore;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.store.ClusterFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * One simulated cluster: the production coordinator and worker on a store in memory, with a clock and a scheduler of
 * steps that both follow a seed. An actor runs only when it is woken or its timer is due, so a missed wake-up hangs
 * here as it would in production. Others get turns in the middle of its calls to the store, which is what makes races.
 */
final class World {
    static final long EPOCH = 1_800_000_000_000L;
    private static final int MOST_STEPS = 300_000;

    final Random random;
    final MemoryStore store = new MemoryStore();
    final PromiseChecker checker = new PromiseChecker(this);
    final Sabotage sabotage;
    final Scenario scenario;
    /** By bundle, how likely a decision about its jobs is to throw. */
    final Map<String, Double> throwing = new HashMap<>();
    /** How likely a process is to run the release that knows only format 1, when it starts. */
    double oldPrograms;

    /** How often events are late. Seeds differ in kind, not only in detail, since some races need a slow network. */
    final double lag;

    /** The text of each job file that was generated. */
    final Map<JobSpec, String> files = new HashMap<>();

    final List<Actor> actors = new ArrayList<>();
    final List<SimulatedAgent> agents = new ArrayList<>();
    final List<SimulatedCandidate> candidates = new ArrayList<>();
    final List<SimulatedConnection> links = new ArrayList<>();
    final List<String> trace = new ArrayList<>();
    private final Set<Actor> busy = new HashSet<>();
    private long now = EPOCH;
    private int steps;
    private int tokens;

    /** Something that takes turns. */
    interface Actor {
        /** When it next has something to do. */
        long dueAt();

        void step();
    }

    World(long seed, Sabotage sabotage) {
        this(seed, sabotage, Scenario.RANDOM);
    }

    World(long seed, Sabotage sabotage, Scenario scenario) {
        this.scenario = scenario;
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.sabotage = sabotage;
        this.lag = scenario == Scenario.RANDOM ? oneOf(List.of(0.0, 0.1, 0.5, 0.9)) : 0;
    }

    long now() {
        return now;
    }

    boolean isUpgraded() {
        return store.read(ClusterFormat.PATH)
                .orElseThrow()
                .data()
                .text()
                .equals(Integer.toString(Feature.NEWEST_FORMAT));
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String token(String kind) {
        return kind + "-" + ++tokens;
    }

    void trace(String event) {
        trace.add((now - EPOCH) + " " + event);
    }

    /** Runs until a condition holds, and tells whether it did before the deadline. */
    boolean runUntil(BooleanSupplier condition, long deadline) {
        while (!condition.getAsBoolean()) {
            if (now >= deadline) {
                return false;
            }
            if (!stepOne()) {
                long next = idle().mapToLong(Actor::dueAt).min().orElse(deadline);
                advanceTo(Math.min(next, deadline));
            }
        }
        return true;
    }

    /** Lets others take a few turns, or none. */
    void interleave() {
        while (chance(0.3)) {
            stepOne();
        }
    }

    private boolean stepOne() {
        List<Actor> ready = idle().filter(actor -> actor.dueAt() <= now).toList();
        if (ready.isEmpty()) {
            return false;
        }
        if (++steps > MOST_STEPS) {
            throw new BrokenPromise(7, "the cluster is busy without end");
        }
        Actor actor = oneOf(ready);
        busy.add(actor);
        try {
            actor.step();
        } finally {
            busy.remove(actor);
        }
        // More hosts get more done in a millisecond.
        advanceTo(now + (random.nextInt(2 + agents.size() * agents.size() / 10) == 0 ? 1 : 0));
        return true;
    }

    private Stream<Actor> idle() {
        return Stream.concat(actors.stream(), links.stream()).filter(actor -> !busy.contains(actor));
    }

    /** Watchdogs act on time, whoever else is stuck. */
    private void advanceTo(long time) {
        now = time;
        agents.forEach(SimulatedAgent::runWatchdog);
    }
}
