package dev.lockstep.simulation;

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
    CUT_ALL;

    void inflict(World world) {
        long millis = switch (world.random.nextInt(5)) {
            case 0, 1 -> world.random.nextInt(500);
            case 2 -> Link.SESSION_MILLIS + world.random.nextInt(10);
            default -> world.random.nextInt((int) (2 * Link.SESSION_MILLIS));
        };
        SimulatedAgent agent = world.oneOf(world.agents);
        SimulatedCandidate leader = world.candidates.stream()
                .filter(SimulatedCandidate::leads)
                .findFirst()
                .orElse(world.candidates.get(0));
        boolean atLeader = world.chance(0.5);
        Optional<Link> link = atLeader ? leader.link() : agent.link();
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
            case FILL_DISK -> agent.host().ifPresent(host -> host.fillDiskFor(millis));
            case KILL_COORDINATOR -> leader.kill(millis);
            case DEPOSE_COORDINATOR -> leader.depose();
            case CUT -> link.ifPresent(victim -> victim.cutFor(millis));
            case FREEZE -> link.ifPresent(victim -> victim.freezeFor(millis));
            case DELAY_EVENTS -> link.ifPresent(victim -> victim.holdEventsFor(millis));
            case LOSE_REPLY -> link.ifPresent(Link::loseNextReply);
            case CUT_ALL -> world.links.forEach(victim -> victim.cutFor(millis));
        }
    }
}
