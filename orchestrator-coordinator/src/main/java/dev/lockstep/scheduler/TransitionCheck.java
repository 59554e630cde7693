package dev.lockstep.scheduler;

import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.Transitions;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.Step;
import java.util.Map;
import java.util.Set;

/** Refuses a step that would change a job or a phase in a way that {@link Transitions} does not have. */
final class TransitionCheck {
    private TransitionCheck() {}

    /** Returns the step, or throws before any of it has been applied. */
    static Step of(Step step, ClusterState state) {
        for (Change change : step.changes()) {
            if (change instanceof Change.SaveJob saved) {
                check(saved.job(), state);
            } else if (change instanceof Change.ReviveJob revived) {
                check(revived.job(), state);
            } else if (change instanceof Change.SavePhase saved) {
                check(saved.run(), state);
            } else if (change instanceof Change.EndPhase ended) {
                check(ended.run(), state);
            }
        }
        return step;
    }

    private static void check(JobRecord job, ClusterState state) {
        require(Transitions.JOB, state.job(job.number()).orElseThrow().state(), job.state());
    }

    private static void check(PhaseRun run, ClusterState state) {
        require(Transitions.PHASE, state.openPhase(run.id()).orElseThrow().stage(), run.stage());
    }

    private static <S> void require(Map<S, Set<S>> table, S from, S to) {
        if (!from.equals(to) && !table.getOrDefault(from, Set.of()).contains(to)) {
            throw new IllegalStateException("there is no transition from " + from + " to " + to);
        }
    }
}
