package dev.lockstep.scheduler.flow;

import com.google.common.collect.Iterables;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LockQueues;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.scheduler.state.WorkerRegistry;
import dev.lockstep.value.Text;
import java.util.List;
import java.util.Optional;

/** Takes an open phase through its gate, its lock and the arrival of its workers, and says when it is over. */
final class PhaseFlow {
    /** Each is an operation of the transaction that releases the phase. Any further ones count as they were last seen. */
    private static final int MEMBERS_CHECKED = 2_000;

    private static final int NAMES_SHOWN = 5;

    private PhaseFlow() {}

    static Step next(OpenPhase phase, DecisionContext at) {
        PhaseRun run = phase.run();
        if (run.halt() != null) {
            return Step.NONE;
        }
        return (phase.job().paused() ? Step.NONE : nextStage(phase, at))
                .or(() -> run.gang() == null ? Step.NONE : Gangs.next(phase, at.workers()))
                .or(() -> run.stage() == Stage.RELEASED ? Queueing.next(phase, at) : Step.NONE);
    }

    private static Step nextStage(OpenPhase phase, DecisionContext at) {
        return switch (phase.run().stage()) {
            case AT_GATE -> passGate(phase, at.state());
            case AT_LOCK -> passLock(phase, at.state());
            case GATHERING -> release(phase, at.workers());
            case RELEASED, SUCCEEDED, FAILED, CANCELLED, SKIPPED -> Step.NONE;
        };
    }

    private static Step passGate(OpenPhase phase, ClusterState state) {
        Placement rules = phase.placement();
        if (rules.gate() != null && state.isClosed(rules.gate())) {
            return Step.NONE;
        }
        Step step = enter(phase.run(), Stage.AT_LOCK);
        return rules.lock() == null
                ? step
                : step.plus(new Change.QueueForLock(
                        rules.lock(),
                        phase.id(),
                        "phase " + phase.run().phase() + " of job "
                                + phase.job().id()));
    }

    private static Step passLock(OpenPhase phase, ClusterState state) {
        String lock = phase.placement().lock();
        if (lock == null) {
            return enter(phase.run(), Stage.GATHERING);
        }
        List<LockQueues.Ticket> queue = state.locks().of(lock);
        return queue.isEmpty() || !phase.id().equals(queue.get(0).phase())
                ? Step.NONE
                : enter(phase.run(), Stage.GATHERING).plus(phase.note("holds lock " + lock));
    }

    private static Step release(OpenPhase phase, WorkerRegistry workers) {
        Step step = Step.NONE;
        int needed = phase.placement().minWorkers();
        if (needed > 1) {
            List<String> entered = workers.suiting(phase.placement()).stream()
                    .map(WorkerInfo::registration)
                    .filter(phase.inFlight().members()::contains)
                    .toList();
            if (entered.size() < needed) {
                return Step.NONE;
            }
            step = Step.of(
                    new Change.RequireMembers(phase.id(), entered.subList(0, Math.min(needed, MEMBERS_CHECKED))),
                    phase.note("released: " + Text.count(entered.size(), "worker") + " inside"));
        }
        if (!phase.rules().eachWorker() || phase.run().total() > 0) {
            return step.plus(enter(phase.run(), Stage.RELEASED));
        }
        List<String> roster = workers.suiting(phase.placement()).stream()
                .map(WorkerInfo::name)
                .toList();
        return roster.isEmpty() ? Step.NONE : step.plus(releaseOn(roster, phase, workers));
    }

    private static Step releaseOn(List<String> roster, OpenPhase phase, WorkerRegistry workers) {
        PhaseRun run = PhaseOpening.tooMany(phase.placement(), roster.size())
                .map(phase.run()::withHalt)
                .orElseGet(() -> phase.run().withRoster(roster));
        List<String> leftOut = workers.all().stream()
                .filter(worker -> WorkerRegistry.isCapable(worker, phase.placement())
                        && !workers.suits(worker, phase.placement()))
                .map(worker -> worker.name() + (workers.isDrained(worker) ? " (drained)" : " (takes no work)"))
                .toList();
        if (leftOut.isEmpty()) {
            return enter(run, Stage.RELEASED);
        }
        int unnamed = leftOut.size() - NAMES_SHOWN;
        String warning = "each_worker leaves out " + String.join(", ", Iterables.limit(leftOut, NAMES_SHOWN))
                + (unnamed > 0 ? " and " + unnamed + " more" : "");
        return enter(run.withCounts(run.counts().withWarning(warning)), Stage.RELEASED)
                .plus(phase.note("warning: " + warning));
    }

    private static Step enter(PhaseRun run, Stage stage) {
        return Step.of(new Change.SavePhase(run.withStage(stage).blockedSince(0)));
    }

    /**
     * The phase's final state, if it is over. An empty barrier is not enough, since it may mean that everyone died: no
     * task may be with a worker, or left to run.
     */
    static Optional<PhaseRun> closed(OpenPhase phase, long now) {
        PhaseRun run = phase.run();
        boolean nothingToRun = run.halt() != null || (run.stage() == Stage.RELEASED && run.unsettled() == 0);
        if (!nothingToRun
                || run.backlog().out() > 0
                || !phase.inFlight().members().isEmpty()) {
            return Optional.empty();
        }
        // Tasks that were left to finish may have added to the failures.
        if (run.halt() == null || !run.halt().stopsTasks()) {
            run = RetryPolicy.excess(run, phase.failure()).map(run::withHalt).orElse(run);
        }
        return Optional.of(ended(run, now));
    }

    static PhaseRun ended(PhaseRun run, long now) {
        Halt halt = run.halt();
        if (halt == null) {
            return run.endedAs(Stage.SUCCEEDED, now);
        }
        return (run.gang() == null ? run : run.withCounts(run.counts().withoutSuccesses())).endedAs(halt.endsAs(), now);
    }
}
