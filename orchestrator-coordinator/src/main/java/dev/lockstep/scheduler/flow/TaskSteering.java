package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.Gang;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.job.protocol.TaskOrders;
import dev.lockstep.job.state.Batch;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Carries out {@code task cancel} and {@code task restart}. A wrong request throws {@link RefusedException}. */
final class TaskSteering {
    /** Bounds a phase's record and its invitations. */
    private static final int MOST_ORDERS = 5_000;

    private final OpenPhase phase;
    private final PhaseRun run;
    private final IndexSet tasks;
    private final DecisionContext at;
    private final Map<Integer, TaskResult> results;

    TaskSteering(LiveJob job, String name, IndexSet tasks, DecisionContext at) {
        this.phase = job.open()
                .named(name)
                .orElseThrow(() -> new RefusedException("phase " + name + " of job " + job.id() + " is not open: it "
                        + (job.latest(name).isPresent() ? "has ended" : "has not started")));
        this.run = phase.run();
        this.tasks = tasks;
        this.at = at;
        if (tasks.last() >= run.total()) {
            throw new RefusedException("phase " + name + " has no task " + tasks.last() + "; it has "
                    + Text.count(run.total(), "task") + ", from 0");
        }
        Halt halt = JobFlow.dueHalt(phase).orElse(run.halt());
        if ((halt != null && halt.stopsTasks())
                || !JobFlow.runsAfter(job.record().abort(), phase.rules().when())) {
            throw new RefusedException("phase " + name + " of job " + job.id() + " is being stopped");
        }
        if (run.ordersOrNone().size() + tasks.size() > MOST_ORDERS) {
            throw new RefusedException(
                    "at most " + Text.count(MOST_ORDERS, "task") + " of a phase can wait to be cancelled or restarted");
        }
        this.results = at.results(run.runId(), tasks.first(), tasks.last() + 1);
    }

    /** Tasks that have ended meanwhile are left as they are. */
    Step cancel() {
        IndexSet open = inState(StoredTaskState.PENDING);
        if (open.isEmpty()) {
            throw new RefusedException(name(tasks.first()) + " has ended already");
        }
        if (run.gang() != null) {
            return phase.save(run.withHalt(new Halt(Stage.FAILED, "member " + open.first() + " was cancelled", true)));
        }
        TaskOrders orders = run.ordersOrNone();
        return phase.save(run.withOrders(orders.withCancelled(orders.cancelled().plus(open))));
    }

    /** With {@code more}, the phase may stay halted for failures that a later request restarts. */
    Step restart(boolean more) {
        if (run.gang() != null) {
            return restartGang(run.gang());
        }
        IndexSet failed = inState(StoredTaskState.FAILED);
        TaskOrders orders = run.ordersOrNone();
        Set<TaskOrders.Restart> restarts = new LinkedHashSet<>(orders.restarts());
        tasks.minus(failed).stream()
                .forEach(index -> restarts.add(new TaskOrders.Restart(index, runningAttempt(index))));
        PhaseRun revived = run.withOrders(new TaskOrders(
                        orders.cancelled().minus(tasks),
                        List.copyOf(restarts),
                        orders.revived().plus(failed),
                        orders.revivals() + 1))
                .withCounts(run.counts().withoutFailures(failed))
                .withBacklog(run.backlog().receive(0, batchesOf(failed)));
        PhaseRun next = Adjustment.withoutNeedlessHalt(revived, phase.failure());
        if (next.halt() != null && !more) {
            throw new RefusedException("phase " + run.phase() + " is failing, and would still have "
                    + Text.count(next.counts().failed(), "failed task")
                    + "; restart those too, or raise allow_failures with 'lockstep set'");
        }
        return phase.save(next);
    }

    /** A task that had failed for good gets all its retries anew, as it does from {@code lockstep retry}. */
    private List<Batch> batchesOf(IndexSet failed) {
        Map<List<Object>, List<TaskResult>> alike = failed.stream()
                .mapToObj(index -> requireNonNull(results.get(index)))
                .collect(Collectors.groupingBy(
                        result ->
                                List.of(result.worker(), result.outcome().task().attempt()),
                        LinkedHashMap::new,
                        Collectors.toList()));
        List<Batch> batches = new ArrayList<>();
        for (List<TaskResult> group : alike.values()) {
            TaskResult first = group.get(0);
            Batch batch = Batch.ready(
                    IndexSet.of(group.stream()
                            .map(result -> result.outcome().index())
                            .toList()),
                    AttemptCounts.first(first.outcome().task().attempt() + 1),
                    null);
            batches.addAll(
                    first.worker().isEmpty()
                            ? List.of(batch)
                            : ReportProcessor.pinned(List.of(batch), first.worker(), phase, at));
        }
        return batches;
    }

    /** An attempt whose report has not been stored yet counts as running. */
    private int runningAttempt(int index) {
        return Stream.concat(
                        phase.inFlight().offers().stream()
                                .filter(offer -> offer.tasks().contains(index))
                                .map(Offer::tries),
                        phase.inFlight().reports().stream()
                                .filter(report ->
                                        report.outcomes().stream().anyMatch(outcome -> outcome.index() == index))
                                .map(Report::tries))
                .findFirst()
                .orElseThrow(() -> new RefusedException(name(index)
                        + (run.stateOf(results.get(index)) == StoredTaskState.SUCCEEDED
                                ? " has succeeded"
                                : " is waiting to start")
                        + "; only running and failed tasks can be restarted"))
                .attempt();
    }

    private Step restartGang(Gang gang) {
        if (gang.start() == null || gang.restartCause() != null || run.backlog().out() == 0) {
            throw new RefusedException("the gang of phase " + run.phase() + " is not running");
        }
        AttemptCounts next = gang.tries().withAttempt(gang.tries().attempt() + 1);
        return phase.save(run.withGang(gang.withRestartCause(
                new Gang.RestartCause("member " + tasks.first() + " was restarted", next, 0, false))));
    }

    private IndexSet inState(StoredTaskState state) {
        return IndexSet.of(tasks.stream()
                .filter(index -> run.stateOf(results.get(index)) == state)
                .boxed()
                .toList());
    }

    private String name(int index) {
        return "task " + index + " of phase " + run.phase();
    }
}
