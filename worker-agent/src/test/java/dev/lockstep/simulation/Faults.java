package dev.lockstep.simulation;

import dev.lockstep.job.state.JobRecord;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Bytes;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The things that go wrong. Outages are short, of any length, or end just after the session that they expire. */
enum Faults {
    KILL_AGENT,
    TERMINATE_AGENT,
    FREEZE_HOST,
    FILL_DISK,
    KILL_COORDINATOR,
    DEPOSE_COORDINATOR,
    CUT,
    FREEZE,
    DELAY_EVENTS,
    LOSE_REPLY,
    CUT_ALL,
    SHIFT_CLOCK,
    THROW_IN_DECISION,
    DAMAGE_JOB,
    DECLARE_DEAD;

    private static final long MONTH_MILLIS = Duration.ofDays(30).toMillis();

    void inflict(World world) {
        long millis = switch (world.random.nextInt(5)) {
            case 0, 1 -> world.random.nextInt(500);
            case 2 -> SimulatedConnection.SESSION_MILLIS + world.random.nextInt(10);
            default -> world.random.nextInt((int) (2 * SimulatedConnection.SESSION_MILLIS));
        };
        SimulatedAgent agent = agent(world);
        SimulatedCandidate leader = world.candidates.stream()
                .filter(SimulatedCandidate::leads)
                .findFirst()
                .orElse(world.candidates.get(0));
        boolean atLeader = world.chance(0.5);
        Optional<SimulatedConnection> link = atLeader ? leader.link() : agent.link();
        world.trace("fault: " + this + " for " + millis + " ms (" + agent.info.name()
                + (atLeader ? ", or the leader)" : ")"));
        switch (this) {
            case KILL_AGENT -> agent.kill(millis);
            case TERMINATE_AGENT -> agent.terminate(millis);
            case FREEZE_HOST -> {
                agent.freezeWhole(millis);
                // A coordinator that is late to withdraw its offers leaves only the fence to keep the host out.
                leader.link().filter(late -> atLeader).ifPresent(late -> late.holdEventsFor(millis + 1_000));
            }
            case DECLARE_DEAD -> world.agents.forEach(SimulatedAgent::declareEndedDead);
            case FILL_DISK -> agent.host().ifPresent(host -> host.fillDiskFor(millis));
            case KILL_COORDINATOR -> leader.kill(millis);
            case DEPOSE_COORDINATOR -> leader.depose();
            case CUT -> link.ifPresent(victim -> victim.cutFor(millis));
            case FREEZE -> link.ifPresent(victim -> victim.freezeFor(millis));
            case DELAY_EVENTS -> link.ifPresent(victim -> victim.holdEventsFor(millis));
            case LOSE_REPLY -> link.ifPresent(SimulatedConnection::loseNextReply);
            case CUT_ALL -> world.links.forEach(victim -> victim.cutFor(millis));
            case SHIFT_CLOCK -> {
                boolean lasting = world.chance(0.05);
                world.checker.onClockShifted();
                leader.shiftClock(world.chance(0.7) ? MONTH_MILLIS : -MONTH_MILLIS, lasting ? 70_000 : millis);
                // A coordinator that starts meanwhile has no earlier time to hold on to.
                if (world.chance(0.1)) {
                    leader.kill(0);
                }
            }
            case THROW_IN_DECISION ->
                victim(world)
                        .ifPresent(job ->
                                world.throwing.put(job.header().bundle().token(), world.oneOf(List.of(0.1, 1.0))));
            case DAMAGE_JOB ->
                victim(world).ifPresent(job -> {
                    Users.commitAsOperator(world, Op.update(Jobs.path(job.number()), Bytes.of("damaged")));
                    leader.kill(0);
                });
        }
    }

    /** Most agents are idle at any one time, and a fault on those shows little. */
    private static SimulatedAgent agent(World world) {
        List<SimulatedAgent> busy = world.agents.stream()
                .filter(agent -> agent.host().filter(SimulatedHost::isBusy).isPresent())
                .toList();
        return world.oneOf(busy.isEmpty() || world.chance(0.3) ? world.agents : busy);
    }

    /** Picks a job to break, in a few of the cases only: most must be held to every promise. */
    private static Optional<JobRecord> victim(World world) {
        List<JobRecord> jobs = List.copyOf(world.checker.jobs());
        if (jobs.isEmpty() || world.chance(0.6) || world.scenario != Scenario.RANDOM) {
            return Optional.empty();
        }
        JobRecord job = world.oneOf(jobs);
        world.checker.onBroken(job);
        return Optional.of(job);
    }
}
