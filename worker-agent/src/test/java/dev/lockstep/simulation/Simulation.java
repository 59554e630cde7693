package dev.lockstep.simulation;

import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.store.ClusterFormat;
import dev.lockstep.store.Layout;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Bytes;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** One seed's story: jobs and faults for a while, then calm, in which every job must end and leave nothing behind. */
final class Simulation implements World.Actor {
    private static final long CALM_MILLIS = 600_000;

    private final World world;
    private final Users users;
    private int eventsLeft;
    private long nextEventAt;

    private Simulation(World world) {
        this.world = world;
        this.users = new Users(world);
        this.eventsLeft = 4 + world.random.nextInt(16);
    }

    /** Returns all that happened. */
    static List<String> run(long seed, Sabotage sabotage, Scenario scenario) {
        World world = new World(seed, sabotage, scenario);
        try {
            new Simulation(world).play();
            return world.trace;
        } catch (RuntimeException | AssertionError e) {
            throw new Failure(seed, world.trace, e);
        }
    }

    /** A seed that failed. */
    static final class Failure extends AssertionError {
        private static final long serialVersionUID = 1;

        final transient List<String> trace;

        Failure(long seed, List<String> trace, Throwable cause) {
            super("seed " + seed + ": " + cause + "; replay it with -Dsimulation.seed=" + seed, cause);
            this.trace = trace;
        }
    }

    private void play() {
        JobGenerator.workers(world).forEach(info -> world.agents.add(new SimulatedAgent(world, info)));
        world.candidates.addAll(List.of(new SimulatedCandidate(world, "x"), new SimulatedCandidate(world, "y")));
        world.actors.addAll(world.agents);
        world.actors.addAll(world.candidates);
        if (world.scenario == Scenario.RANDOM && world.chance(0.2)) {
            world.oldPrograms = 0.5;
            world.checker.schedules.onOldFormat();
            Users.commitAsOperator(
                    world, Op.update(ClusterFormat.PATH, Bytes.of(Integer.toString(Feature.FIRST_FORMAT))));
            Layout.ADDED_IN_FORMAT_2.forEach(folder -> Users.commitAsOperator(world, Op.delete(folder)));
        }
        users.steering.setPool();
        long large = world.scenario.jobFile().map(users::submit).orElse(0L);
        users.submit();
        users.submit();
        world.actors.add(this);
        world.runUntil(() -> eventsLeft == 0, Long.MAX_VALUE);
        world.trace("calm");
        users.stopInterfering();
        awaitScheduleOnTime();
        users.removeSchedule();
        if (world.scenario.endless) {
            finishJobs(job -> job.number() != large);
            users.send(new Request.Cancel(large));
        }
        finishJobs(job -> true);
        // Few jobs have ended by the time of a user's random retry, so most retries are these, with a few more faults.
        if (world.scenario == Scenario.RANDOM && world.chance(0.4)) {
            List<Long> jobs =
                    world.checker.jobs().stream().map(JobRecord::number).toList();
            jobs.forEach(world.chance(0.7) ? users.revoker::revoke : users.revoker::revokeCarelessly);
            jobs.forEach(users::retry);
            eventsLeft = world.random.nextInt(4);
            world.runUntil(() -> eventsLeft == 0, Long.MAX_VALUE);
            users.stopInterfering();
            users.removeSchedule();
            finishJobs(job -> true);
        }
        if (large != 0 && !world.scenario.endless) {
            users.send(new Request.Retry(large, null, false));
            finishJobs(job -> true);
        }
        clearUp();
    }

    private void awaitScheduleOnTime() {
        BooleanSupplier onTime = () -> users.storedSchedule().stream()
                .allMatch(schedule -> Math.abs(schedule.handledUntil() - world.now()) < 30_000);
        for (int seconds = 0; !onTime.getAsBoolean(); seconds++) {
            BrokenPromise.require(seconds < 300, 7, () -> "the schedule stands still: " + users.storedSchedule());
            world.runUntil(() -> false, world.now() + 1_000);
        }
    }

    @Override
    public long dueAt() {
        return eventsLeft == 0 ? Long.MAX_VALUE : nextEventAt;
    }

    @Override
    public void step() {
        if (world.chance(0.6)) {
            world.sabotage
                    .tellingFault()
                    .filter(fault -> world.chance(0.5))
                    .orElseGet(() -> world.oneOf(List.of(Faults.values())))
                    .inflict(world);
        } else {
            users.interfere();
        }
        eventsLeft--;
        nextEventAt = world.now() + (world.chance(0.8) ? world.random.nextInt(150) : world.random.nextInt(3_000));
    }

    private void finishJobs(Predicate<JobRecord> wanted) {
        long deadline = world.now() + CALM_MILLIS;
        BooleanSupplier paused =
                () -> world.checker.jobs().stream().anyMatch(job -> job.state() == StoredJobState.PAUSED);
        BooleanSupplier answered =
                () -> world.store.children(Layout.INBOX).isEmpty() && (paused.getAsBoolean() || !users.hasRunsDue());
        BooleanSupplier finished = () -> world.checker.jobs().stream()
                .filter(wanted)
                .allMatch(job -> job.state().finished());

        do {
            users.resumePaused();
            boolean moved = world.runUntil(
                    () -> (finished.getAsBoolean() || paused.getAsBoolean()) && answered.getAsBoolean(), deadline);
            BrokenPromise.require(
                    moved,
                    7,
                    () -> "jobs hang: "
                            + world.checker.jobs().stream()
                                    .filter(job -> !job.state().finished())
                                    .toList());
        } while (!finished.getAsBoolean());
    }

    private void clearUp() {
        world.checker.schedules.requireAllStarted();
        users.removeAllSchedules();
        users.deleteAll();
        world.agents.forEach(agent -> agent.terminate(2 * CALM_MILLIS));
        Supplier<List<String>> leftovers = () -> Layout.TOP_LEVEL.stream()
                .filter(folder -> !folder.equals(Layout.ELECTION))
                .flatMap(folder -> Layout.below(folder, world.store.children(folder)).stream())
                .toList();
        long deadline = world.now() + CALM_MILLIS;
        while (!leftovers.get().isEmpty()) {
            BrokenPromise.require(world.now() < deadline, 8, () -> "left behind: " + leftovers.get());
            world.agents.stream().filter(SimulatedAgent::isUp).forEach(agent -> agent.terminate(2 * CALM_MILLIS));
            world.runUntil(() -> false, world.now() + 1_000);
        }
        world.checker.schedules.requireHistory();
    }
}
