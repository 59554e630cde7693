package dev.lockstep.daemon;

import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.connection.ClusterAddress;
import dev.lockstep.host.MachineSettings;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.scheduler.state.Retention;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An agent's options.
 *
 * @param amounts its resources other than slots and GPUs
 * @param listen where it serves logs, files and metrics; by default, its local address on the connection to ZooKeeper
 * @param advertise the host name by which others reach it; by default, the address that it listens on
 * @param mayCoordinate whether it takes part in the election of the coordinator
 * @param retention the limits on finished jobs that it enforces while it is the coordinator
 */
public record AgentSettings(
        ClusterAddress address,
        MachineSettings machine,
        int slots,
        Map<String, String> labels,
        Map<String, Long> amounts,
        @Nullable InetSocketAddress listen,
        @Nullable String advertise,
        boolean mayCoordinate,
        Retention retention,
        StorageSettings storage) {

    String name() {
        return machine.worker();
    }

    Resources resources() {
        Map<String, Long> all = new TreeMap<>(amounts);
        all.put(Resources.SLOTS, (long) slots);
        all.put(Resources.GPU, (long) machine.gpus().size());
        return new Resources(all);
    }
}
