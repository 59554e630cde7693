package dev.lockstep.client.internal;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A registered worker.
 *
 * @param address its host, and the port of its logs and metrics if it serves them
 * @param slotsUsed the slots that its running tasks hold
 * @param running how many tasks it runs
 * @param resources its total resources, slots included
 * @param trouble why it is unhealthy and takes no work, such as a full disk
 * @param format the newest stored format that its agent knows
 * @param limits how it enforces them: {@code cgroup} or {@code sampling}; null for an agent of format 1
 */
public record WorkerView(
        String name,
        String address,
        boolean coordinator,
        int slots,
        int slotsUsed,
        int running,
        Map<String, String> labels,
        Map<String, Long> resources,
        boolean drained,
        @Nullable String trouble,
        int format,
        @Nullable String limits) {}
