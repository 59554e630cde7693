package dev.lockstep.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.worker.Host;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

class SimulatedHostTest extends HostContract {

    private final World world = new World(1, Sabotage.NONE);
    private final SimulatedAgent agent = new SimulatedAgent(
            world, WorkerInfo.of("w", "w-1", "localhost", null, Map.of(), new Resources(new TreeMap<>()), false));
    private SimulatedHost host;
    private int living;

    @Override
    JobHeader.Bundle bundle() {
        return new JobHeader.Bundle("unused", 0);
    }

    @Override
    Host open(PhaseContext phase, Host.Events events) {
        SimulatedHost.Observer counter =
                new SimulatedHost.Observer((process, gang) -> living++, process -> {}, process -> living--);
        host = new SimulatedHost(world, agent, events, counter);
        return host;
    }

    @Override
    void runUntil(BooleanSupplier condition) {
        for (int steps = 0; steps < 1_000 && !world.runUntil(condition, world.now() + 10); steps++) {
            host.runWatchdog();
        }
        assertThat(condition.getAsBoolean()).isTrue();
    }

    @Override
    long nanos() {
        return agent.nanos();
    }

    @Override
    int livingTasks() {
        return living;
    }
}
