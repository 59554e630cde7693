package dev.lockstep.cli.harness;

import dev.lockstep.host.MachineSettings;
import java.util.List;
import java.util.Map;

/** The options of an agent in an {@link InProcessCluster}. */
public record WorkerSetup(
        String name,
        int slots,
        Map<String, String> labels,
        List<String> gpus,
        Map<String, Long> amounts,
        long logLimit,
        boolean coordinates) {
    /** An agent that never coordinates. */
    public static WorkerSetup worker(String name, int slots) {
        return new WorkerSetup(name, slots, Map.of(), List.of(), Map.of(), MachineSettings.DEFAULT_LOG_LIMIT, false);
    }

    /** An agent that only coordinates. */
    public static WorkerSetup coordinator(String name) {
        return new WorkerSetup(name, 0, Map.of(), List.of(), Map.of(), MachineSettings.DEFAULT_LOG_LIMIT, true);
    }

    public WorkerSetup withLabel(String key, String value) {
        return new WorkerSetup(name, slots, Map.of(key, value), gpus, amounts, logLimit, coordinates);
    }

    public WorkerSetup withResources(List<String> gpus, Map<String, Long> amounts) {
        return new WorkerSetup(name, slots, labels, gpus, amounts, logLimit, coordinates);
    }

    public WorkerSetup withLogLimit(long bytes) {
        return new WorkerSetup(name, slots, labels, gpus, amounts, bytes, coordinates);
    }

    public WorkerSetup withSlots(int other) {
        return new WorkerSetup(name, other, labels, gpus, amounts, logLimit, coordinates);
    }
}
