package dev.lockstep.process;

import dev.lockstep.job.definition.ResourceLimits;
import java.time.Duration;

/**
 * How a {@link Supervisor} treats the processes of one launch.
 *
 * @param linger how long descendants may outlive the root process before they are stopped
 * @param leftoverGrace the time between TERM and KILL for those descendants
 */
public record ChildTerms(Duration linger, Duration leftoverGrace, ResourceLimits limits) {
    public ChildTerms(Duration linger, Duration leftoverGrace) {
        this(linger, leftoverGrace, ResourceLimits.NONE);
    }
}
