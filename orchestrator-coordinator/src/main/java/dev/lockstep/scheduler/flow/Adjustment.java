package dev.lockstep.scheduler.flow;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.state.Overrides;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.Step;

/** Carries out {@code set}. */
final class Adjustment {
    private static final int HALTS_LIFTED_AT_ONCE = 100;

    private Adjustment() {}

    static Step of(LiveJob job, Request.Adjust request) {
        Overrides overrides = job.record().overridesOrNone().with(request.phase(), request.settings());
        return job.open().all().stream()
                .filter(phase -> phase.run().halt() != null
                        && JobFlow.runsAfter(job.record().abort(), phase.rules().when()))
                .limit(HALTS_LIFTED_AT_ONCE)
                .filter(phase ->
                        RetryPolicy.excess(phase.run(), phase.failure()).isPresent())
                .map(phase -> phase.save(withoutNeedlessHalt(
                        phase.run(),
                        phase.rules().with(overrides.of(phase.run().phase())).failure())))
                .reduce(Step.of(new Change.SaveJob(job.record().withOverrides(overrides))), Step::plus);
    }

    /** A phase that was only finishing its last tasks because too many had failed goes on, if that is no longer so. */
    static PhaseRun withoutNeedlessHalt(PhaseRun run, FailurePolicy policy) {
        Halt halt = run.halt();
        return halt != null
                        && halt.endsAs() == PhaseRun.Stage.FAILED
                        && !halt.stopsTasks()
                        && RetryPolicy.excess(run, policy).isEmpty()
                ? run.withHalt(null)
                : run;
    }
}
