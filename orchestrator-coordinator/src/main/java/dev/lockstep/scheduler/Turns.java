package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.protocol.Request;
import dev.lockstep.scheduler.flow.Deadlines;
import dev.lockstep.scheduler.flow.ForcedEnd;
import dev.lockstep.scheduler.flow.JobFaults;
import dev.lockstep.scheduler.flow.JobFlow;
import dev.lockstep.scheduler.flow.ReportProcessor;
import dev.lockstep.scheduler.flow.Requests;
import dev.lockstep.scheduler.maintenance.Cleanup;
import dev.lockstep.scheduler.maintenance.JobExpiry;
import dev.lockstep.scheduler.placement.Dispatch;
import dev.lockstep.scheduler.placement.Invitations;
import dev.lockstep.scheduler.placement.WaitReasons;
import dev.lockstep.scheduler.state.Agenda;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.Step;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * One decision's stages. Each gives the jobs on the {@link Agenda} a bounded turn, and applies the steps that the rules
 * return. A rule that throws has changed nothing, so its job is set aside and the others go on.
 */
final class Turns {
    private static final int REQUESTS_AT_ONCE = 256;
    private static final int JOBS_AT_ONCE = 1_000;
    private static final int REPORTS_PER_TURN = 1_000;
    /** Enough for about ten phases that have no tasks. */
    private static final int STEPS_PER_TURN = 32;

    private final DecisionContext at;
    private final ClusterState state;
    private final Agenda agenda;
    private final ChangeBatch batch;
    private final JobFaults faults;
    private final Scheduler.FaultHandler faultHandler;
    private long dueAt = Long.MAX_VALUE;

    Turns(DecisionContext at, ChangeBatch batch, JobFaults faults, Scheduler.FaultHandler faultHandler) {
        this.at = at;
        this.state = at.state();
        this.agenda = state.agenda();
        this.batch = batch;
        this.faults = faults;
        this.faultHandler = faultHandler;
    }

    /** When a stage has more to do that the agenda does not show. Any change may be what a request waits for. */
    long dueAt() {
        return state.requests().isEmpty() || batch.changes().isEmpty() ? dueAt : at.now();
    }

    void answerRequests() {
        Set<Long> unfinished = new HashSet<>();
        for (String token :
                state.requests().keySet().stream().limit(REQUESTS_AT_ONCE).toList()) {
            Request request = requireNonNull(state.requests().get(token)).orElse(null);
            if (request == null) {
                batch.add(Requests.unreadable(token));
            } else if (!batch.isFull() && !unfinished.contains(request.job())) {
                Step step = answer(token, request);
                if (!batch.add(step) || step.endsTurn()) {
                    unfinished.add(request.job());
                }
                agenda.toAdvance().add(request.job());
            }
        }
    }

    private Step answer(String token, Request request) {
        try {
            return Requests.answer(token, request, faults.of(request.job()), at);
        } catch (RuntimeException e) {
            return Requests.failed(token, request, faultHandler.causeOf(request.job(), e), at);
        }
    }

    void advanceJobs() {
        forEach(agenda.toAdvance(), job -> {
            agenda.toAnnounce().add(job.number());
            JobFaults.Fault fault = faults.of(job.number()).orElse(null);
            if (fault != null && fault.treatment() == JobFaults.Treatment.FORCE_END) {
                return repeat(job, REPORTS_PER_TURN, () -> ForcedEnd.next(job, fault, at));
            }
            return (fault == null || batch.add(ForcedEnd.abort(job, fault)))
                    && repeat(
                            job,
                            REPORTS_PER_TURN,
                            () -> job.openPhase()
                                    .map(phase -> ReportProcessor.next(phase, at))
                                    .orElse(Step.NONE))
                    && repeat(job, STEPS_PER_TURN, () -> JobFlow.next(job, at));
        });
    }

    void offerTasks() {
        Dispatch.Result result = new Dispatch(at, faults::isTrusted, this::onFault).share();
        result.offers().forEach((phase, step) -> {
            if (batch.add(step)) {
                agenda.toAnnounce().add(phase.job().number());
            }
        });
        if (result.cutShort()) {
            dueAt = at.now();
        }
    }

    /** Tells workers and users where each job that has changed now stands. */
    void announce() {
        forEach(agenda.toAnnounce(), job -> {
            if (!faults.isTrusted(job.number())) {
                return true;
            }
            // A job that may yet move on has no settled reason to wait. It comes here again when it has.
            if (!agenda.toAdvance().contains(job.number())) {
                Step explanation = WaitReasons.next(job, at);
                if (!batch.add(explanation)) {
                    return false;
                }
                if (explanation.endsTurn()) {
                    agenda.toAdvance().add(job.number());
                }
            }
            agenda.setTimer(job.number(), Deadlines.next(job, at));
            return job.openPhase().stream().allMatch(phase -> addAll(Invitations.due(phase, at.workers())));
        });
    }

    void removeLeftovers() {
        if (agenda.mayHaveLeftovers()) {
            boolean done = addAll(Cleanup.ofPhases(state, faults::isTrusted)) && addAll(Cleanup.ofWorkers(state));
            state.inFlight()
                    .values()
                    .removeIf(phase ->
                            phase.isEmpty() && state.openPhase(phase.phase()).isEmpty());
            agenda.setMayHaveLeftovers(!done);
        }
    }

    void deleteOldJobs() {
        JobExpiry expiry = new JobExpiry(at, faults::isTrusted);
        Step step = expiry.next();
        while (!step.isNone() && batch.add(step)) {
            step = expiry.next();
        }
        dueAt = Math.min(dueAt, expiry.dueAt());
    }

    /** Gives the first jobs of a queue a turn. One that is not done with it goes to the back. */
    private void forEach(Set<Long> queue, Predicate<LiveJob> turn) {
        for (long number : queue.stream().limit(JOBS_AT_ONCE).toList()) {
            if (batch.isFull()) {
                return;
            }
            int before = batch.changes().size();
            boolean done = state.jobs()
                    .live(number)
                    .filter(job -> !faults.isIgnored(number))
                    .map(job -> guarded(job, turn))
                    .orElse(true);
            // A job whose first step did not fit keeps its place, so that it gets an empty batch.
            if (done || !batch.isFull() || batch.changes().size() > before) {
                queue.remove(number);
            }
            if (!done) {
                queue.add(number);
            }
        }
    }

    private boolean guarded(LiveJob job, Predicate<LiveJob> turn) {
        try {
            return turn.test(job);
        } catch (RuntimeException e) {
            onFault(job, e);
            return false;
        }
    }

    private void onFault(LiveJob job, RuntimeException exception) {
        faults.raise(job.number(), faultHandler.causeOf(job.number(), exception));
        agenda.toAdvance().add(job.number());
    }

    /** Applies a rule until it has nothing more to do, and says whether it got that far. */
    private boolean repeat(LiveJob job, int most, Supplier<Step> rule) {
        for (int steps = 0; steps < most; steps++) {
            Step step = state.jobs().live(job.number()).isPresent() ? rule.get() : Step.NONE;
            if (step.isNone()) {
                return true;
            }
            if (!batch.add(step) || step.endsTurn()) {
                return false;
            }
        }
        return false;
    }

    /** Applies changes that are each valid alone, and says whether all fitted. */
    private boolean addAll(List<Change> changes) {
        return changes.stream().allMatch(change -> batch.add(Step.of(change)));
    }
}
