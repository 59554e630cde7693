package dev.lockstep.client.internal;

import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A worker. Of one that is not registered, little more than the name and the host is known.
 *
 * @param address its host, and the port of its logs and metrics if it serves them
 * @param slotsUsed the slots that its running tasks hold
 * @param running how many tasks it runs
 * @param resources its total resources, slots included
 * @param trouble why it is unhealthy and takes no work, such as a full disk
 * @param format the newest stored format that its agent knows
 * @param limits how it enforces them: {@code cgroup} or {@code sampling}; null for an agent of format 1
 * @param leftAt when the coordinator saw that it had left, or gave it up as lost
 * @param reason why it is not registered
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
        @Nullable String limits,
        Presence presence,
        @Nullable Instant leftAt,
        @Nullable String reason) {
    /** Whether it is in the cluster. */
    public enum Presence {
        REGISTERED,
        SILENT,
        LEFT,
        LOST
    }
}
