package dev.lockstep.scheduler.placement;

import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.state.GraphRecord;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.scheduler.flow.CronScheduler;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.Optional;

/** Says in a sentence why a job as a whole is not moving. {@link WaitReasons} does so for each open phase. */
public final class JobWaitReasons {
    private JobWaitReasons() {}

    public static Step next(LiveJob job, DecisionContext at) {
        if (!job.isGraph() && !job.paused() && !job.open().isEmpty()) {
            return Step.NONE;
        }
        Optional<String> own = pause(job, at)
                .or(() -> CronScheduler.runAhead(job.record(), at.state()).map(ahead -> "queued behind " + ahead.id()));
        Step step = job.save(job.record().waitingFor(own.or(() -> ofPhases(job)).orElse(null)));
        if (own.isEmpty() || step.isNone()) {
            return step;
        }
        PhaseRun open = job.record().current();
        return step.plus(
                open == null
                        ? job.note("waiting: " + own.get())
                        : Change.Note.of(open.context(), "waiting: " + own.get()));
    }

    private static Optional<String> pause(LiveJob job, DecisionContext at) {
        GraphRecord graph = job.record().graph();
        if (!job.paused() && (graph == null || graph.held().isEmpty())) {
            return Optional.empty();
        }
        List<PhaseSpec> phases = at.spec(job).phases();
        IndexSet positions = graph == null ? IndexSet.of(job.record().cursor().position()) : graph.held();
        List<String> before = job.paused() && !job.open().isEmpty()
                ? List.of()
                : positions.stream()
                        .filter(position -> position < phases.size())
                        .mapToObj(position -> phases.get(position).name())
                        .toList();
        String where =
                before.isEmpty() ? "" : (before.size() == 1 ? " before phase " : " before phases ") + Text.some(before);
        return Optional.of("paused" + where + "; continue with: lockstep resume " + Text.shellWord(job.id()));
    }

    /** While no task of a graph is with a worker, the first open phase that has a reason speaks for it. */
    private static Optional<String> ofPhases(LiveJob job) {
        return job.open().working().isEmpty()
                ? job.open().all().stream()
                        .map(OpenPhase::run)
                        .filter(run -> run.waitingFor() != null)
                        .findFirst()
                        .map(run -> "phase " + run.phase() + ": " + run.waitingFor())
                : Optional.empty();
    }
}
