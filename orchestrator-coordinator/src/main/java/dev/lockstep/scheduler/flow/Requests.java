package dev.lockstep.scheduler.flow;

import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.RequestToken;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.JobAbort;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.RequestRefusal;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.scheduler.maintenance.Keeping;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.RefusedException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Carries out what users ask of jobs. */
public final class Requests {
    private Requests() {}

    /** The step ends its turn if the request needs further ones; it then stays in the inbox. */
    public static Step answer(String token, Request request, Optional<JobFaults.Fault> fault, DecisionContext at) {
        JobRecord job = at.state().job(request.job()).orElse(null);
        if (job == null) {
            return Step.of(new Change.AnswerRequest(token, request, "the job has been deleted"));
        }
        if (fault.isPresent()
                && (fault.get().treatment() != JobFaults.Treatment.FAIL
                        || request instanceof Request.Retry
                        || request instanceof Request.Revoke)) {
            return aboutFaultyJob(token, request, fault.get(), at);
        }
        Optional<String> refusal = RequestRefusal.of(request, job, at.archive());
        if (refusal.isPresent()) {
            return refuse(token, request, job.id(), refusal.get());
        }
        Step step;
        try {
            step = request.accept(new Execution(job, at));
        } catch (RefusedException e) {
            return refuse(token, request, job.id(), String.valueOf(e.getMessage()));
        }
        return step.endsTurn()
                ? step
                : Actions.recorded(step, request, RequestToken.senderOf(token), job, at.now())
                        .plus(new Change.AnswerRequest(token, request, null));
    }

    /** A job that is being ended by force needs no cancel, and can be deleted as soon as its tasks have stopped. */
    private static Step aboutFaultyJob(String token, Request request, JobFaults.Fault fault, DecisionContext at) {
        boolean ending = fault.treatment() == JobFaults.Treatment.FORCE_END
                && at.state().jobs().live(request.job()).isPresent();
        if (ending && request instanceof Request.Delete) {
            return Step.NONE.endingTurn();
        }
        return ending && request instanceof Request.Cancel
                ? Step.of(new Change.AnswerRequest(token, request, null))
                : failed(token, request, fault.cause(), at);
    }

    public static Step failed(String token, Request request, String cause, DecisionContext at) {
        String id = at.state().job(request.job()).map(JobRecord::id).orElse("number " + request.job());
        return refuse(token, request, id, "the coordinator cannot do that to job " + id + ": " + cause);
    }

    public static Step unreadable(String token) {
        return refuse(token, null, "inbox", "the coordinator cannot read the request; it may run an older Lockstep");
    }

    private static Step refuse(String token, @Nullable Request request, String subject, String reason) {
        return Step.of(
                new Change.Note(subject, "request refused: " + reason),
                new Change.AnswerRequest(token, request, reason));
    }

    private record Execution(JobRecord job, DecisionContext at) implements Request.Visitor<Step> {
        @Override
        public Step on(Request.Cancel request) {
            return cancel(1, "cancelled");
        }

        @Override
        public Step on(Request.Abandon request) {
            return cancel(2, "interrupted");
        }

        @Override
        public Step on(Request.Pause request) {
            return Step.of(new Change.SaveJob(job.withState(StoredJobState.PAUSED)));
        }

        @Override
        public Step on(Request.Resume request) {
            return Step.of(new Change.Note(job.id(), "resumed"), new Change.SaveJob(GraphFlow.resumed(live())));
        }

        @Override
        public Step on(Request.Delete request) {
            return Step.of(new Change.Note(job.id(), "deleted"), new Change.DeleteJob(job.header()))
                    .plus(Keeping.onDeleted(job, at));
        }

        @Override
        public Step on(Request.Retry request) {
            return new JobRetry(request, job, at.archive()).next(at.now());
        }

        @Override
        public Step on(Request.Revoke request) {
            return Revocation.next(request, job, at);
        }

        @Override
        public Step on(Request.CancelTasks request) {
            return new TaskSteering(live(), request.phase(), request.tasks(), at).cancel();
        }

        @Override
        public Step on(Request.RestartTasks request) {
            return new TaskSteering(live(), request.phase(), request.tasks(), at).restart(request.more());
        }

        @Override
        public Step on(Request.Adjust request) {
            return Adjustment.of(live(), request);
        }

        private Step cancel(int cancels, String reason) {
            JobAbort before = Objects.requireNonNullElse(
                    job.abort(),
                    new JobAbort(null, 0, job.cursor().position(), job.cursor().round()));
            JobAbort after =
                    new JobAbort(before.failure(), before.cancels() + cancels, before.position(), before.round());
            LiveJob live = live();
            return Step.of(live.note(before.cancels() == 0 ? "cancelling" : "cancelling, with its when: always phases"))
                    .plus(JobFlow.interrupt(live, after, new PhaseRun.Halt(PhaseRun.Stage.CANCELLED, reason, true)));
        }

        private LiveJob live() {
            return at.state().jobs().live(job.number()).orElseThrow();
        }
    }
}
