package dev.lockstep.scheduler.flow;

import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobTotals;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import java.util.List;
import java.util.stream.Stream;

/** Ends a phase that is over. Its barrier goes in the same transaction, which fails if a worker is still inside. */
final class PhaseClosing {
    private PhaseClosing() {}

    static Step next(OpenPhase phase, DecisionContext at) {
        if (!isOver(phase)) {
            return Step.NONE;
        }
        PhaseRun run = phase.run();
        // Tasks that were left to finish may have added to the failures.
        if (run.halt() == null || !run.halt().stopsTasks()) {
            run = RetryPolicy.excess(run, phase.failure()).map(run::withHalt).orElse(run);
        }
        LiveJob job = phase.job();
        List<PhaseRun> outdated = job.ended().outdatedBy(run);
        PhaseRun closed = replacing(ended(run, at.now()), outdated);
        Step step = Step.of(new Change.RemoveBarrier(closed.id()), new Change.EndPhase(closed))
                .plus(drop(outdated));
        if (job.isGraph()) {
            return step;
        }
        long resultBytes = job.ended().storedBytes()
                + closed.counts().storedBytes()
                - outdated.stream().mapToLong(old -> old.counts().storedBytes()).sum();
        JobRecord advanced = SequenceFlow.advanced(job, closed, resultBytes, at.spec(job));
        if (closed.counts().failed() > 0) {
            advanced = advanced.withTotals(JobTotals.of(
                    Stream.concat(job.ended().all().stream().filter(old -> !outdated.contains(old)), Stream.of(closed))
                            .toList()));
        }
        return step.plus(new Change.SaveJob(advanced));
    }

    /** An empty barrier is not enough, since it may mean that everyone died: no task may be with a worker, or left to run. */
    private static boolean isOver(OpenPhase phase) {
        PhaseRun run = phase.run();
        if (run.backlog().out() > 0 || !phase.inFlight().members().isEmpty()) {
            return false;
        }
        PhaseRun followed = phase.followed().orElse(null);
        if (run.halt() != null) {
            return followed == null || followed.stage().ended();
        }
        return run.stage() == Stage.RELEASED
                && (followed == null
                        ? run.unsettled() == 0
                        : phase.hasQueuedAll() && run.backlog().batches().isEmpty());
    }

    static PhaseRun ended(PhaseRun run, long now) {
        Halt halt = run.halt();
        if (halt == null) {
            return run.endedAs(Stage.SUCCEEDED, now);
        }
        return (run.gang() == null ? run : run.withCounts(run.counts().withoutSuccesses())).endedAs(halt.endsAs(), now);
    }

    /** Keeps the totals of the rounds that go, and their highest attempt, so that a retry of the whole loop gives out no number twice. */
    static PhaseRun replacing(PhaseRun run, List<PhaseRun> outdated) {
        if (outdated.isEmpty()) {
            return run;
        }
        int top = outdated.stream()
                .mapToInt(old -> old.backlog().topAttempt())
                .reduce(run.backlog().topAttempt(), Math::max);
        return run.withBacklog(run.backlog().withTopAttempt(top))
                .withEarlierRounds(JobTotals.of(outdated).plus(run.earlierRounds()));
    }

    static Step drop(List<PhaseRun> runs) {
        return Step.of(runs.stream().map(run -> new Change.DropRun(run.runId())).toList());
    }
}
