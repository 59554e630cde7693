package dev.lockstep.scheduler.state;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Placement;

/**
 * The part of a job file that placing a phase's tasks needs. It is small, so it stays in memory while the phase is
 * open; the whole file does not.
 */
public record PhaseRules(
        int priority, Placement placement, FailurePolicy failure, PhaseSpec.When when, boolean eachWorker) {
    public static PhaseRules of(JobSpec job, PhaseSpec phase) {
        return new PhaseRules(job.priority(), phase.placement(), phase.failure(), phase.when(), phase.onEachWorker());
    }
}
