package dev.lockstep.simulation;

import dev.lockstep.connection.MemorySession;
import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.Settings;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.Pools;
import dev.lockstep.value.IndexSet;
import java.util.List;

/** What people do to a live job's tasks and settings, and to the pool. */
final class Steering {
    private final World world;
    private final Users users;
    private final MemorySession session;

    Steering(World world, Users users) {
        this.world = world;
        this.users = users;
        this.session = world.store.open();
    }

    void interfere() {
        List<PhaseRun> open = world.checker.jobs().stream()
                .filter(job ->
                        world.checker.isSound(job.number()) && !job.state().finished())
                .flatMap(job -> new Jobs(session).runs(job).stream())
                .filter(run -> !run.stage().ended() && run.total() > 0)
                .toList();
        if (!world.isUpgraded() || open.isEmpty() || world.scenario != Scenario.RANDOM) {
            return;
        }
        PhaseRun run = world.oneOf(open);
        long job = run.id().job();
        IndexSet any = IndexSet.of(List.of(world.random.nextInt(run.total()), world.random.nextInt(run.total())));
        switch (world.random.nextInt(5)) {
            case 0 -> setPool();
            case 1 -> users.send(new Request.CancelTasks(job, run.phase(), any));
            case 2 -> users.send(new Request.RestartTasks(job, run.phase(), any.lowest(1), false, false));
            case 3 -> {
                users.send(new Request.CancelTasks(job, run.phase(), any.lowest(1)));
                world.actors.add(new Later(
                        world.now() + world.random.nextInt(300),
                        new Request.RestartTasks(job, run.phase(), any.lowest(1), false, false)));
            }
            default ->
                users.send(new Request.Adjust(
                        job,
                        null,
                        new Settings(
                                world.random.nextInt(3),
                                1 + world.random.nextInt(3),
                                null,
                                world.chance(0.5) ? null : new FailurePolicy.Allowance(world.random.nextInt(3), 0))));
        }
    }

    /** A request that is sent a moment later. */
    private final class Later implements World.Actor {
        private final long at;
        private final Request request;

        Later(long at, Request request) {
            this.at = at;
            this.request = request;
        }

        @Override
        public long dueAt() {
            return at;
        }

        @Override
        public void step() {
            world.actors.remove(this);
            users.send(request);
        }
    }

    void setPool() {
        setPool(world.random.nextInt(3));
    }

    /** Makes room for the largest gang that uses the pool. */
    void widenPool() {
        setPool(5);
    }

    private void setPool(int size) {
        if (world.isUpgraded()) {
            world.trace("the pool's size is set to " + size);
            world.checker.limits.onPoolSize(size);
            new Pools(session).set(JobGenerator.POOL, size);
        }
    }
}
