package dev.lockstep.scheduler;

import dev.lockstep.job.FailurePolicy;
import dev.lockstep.job.JobSpec;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.Placement;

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
