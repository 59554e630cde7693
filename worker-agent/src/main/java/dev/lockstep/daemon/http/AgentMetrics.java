package dev.lockstep.daemon.http;

import dev.lockstep.job.protocol.Outcome;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An agent at one moment, for {@code /metrics} and {@code /healthz}. Counts are since it started.
 *
 * @param trouble why it takes no work for now
 * @param ended its attempts, by how they ended
 * @param queuedTasks the tasks that wait for a worker in the whole cluster; zero unless it leads
 * @param barrierWaits how often it has waited at a phase's barrier
 * @param storeBytes what jobs take in ZooKeeper; zero unless it leads
 * @param stalledFor how long it has completed no turn as coordinator; zero unless it leads, or keeps failing to
 */
public record AgentMetrics(
        boolean registered,
        @Nullable String trouble,
        int slots,
        int slotsInUse,
        Map<Outcome.Kind, Long> ended,
        long queuedTasks,
        long barrierWaits,
        Duration barrierWaited,
        boolean leader,
        Duration leaseRemaining,
        long storeBytes,
        Duration stalledFor) {

    /** Why it cannot work, if so. */
    Optional<String> ailment() {
        return registered ? Optional.ofNullable(trouble) : Optional.of("not registered with ZooKeeper");
    }
}
