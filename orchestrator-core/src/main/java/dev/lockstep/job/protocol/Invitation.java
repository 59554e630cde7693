package dev.lockstep.job.protocol;

import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the coordinator tells one worker about one open phase. Only the coordinator writes it, and every claim checks
 * its version, so no task is claimed against an order that the worker has not seen.
 *
 * @param stopReason why running tasks must be stopped, if they must
 * @param holding whether it must start nothing more and hand back the rest
 * @param draining whether it leaves the barrier as soon as it has no work
 * @param cautious whether a failure may end the phase, so that after one the worker hands back what has not started
 * @param gang null unless the phase is a gang
 * @param lostAfter the phase's {@code lost_after}, if it has one
 * @param orders the single tasks that must be stopped, if there are any
 */
@Withers
public record Invitation(
        PhaseContext phase,
        int slotsPerTask,
        @Nullable String stopReason,
        boolean holding,
        boolean draining,
        boolean cautious,
        @Nullable Gang gang,
        @Since(2) @Nullable Duration lostAfter,
        @Since(2) @Nullable TaskOrders orders)
        implements InvitationBuilder.With {

    /** The same, with the order to stop everything and leave. */
    public Invitation stopping(String reason) {
        return withStopReason(reason).withHolding(true).withDraining(true);
    }
}
