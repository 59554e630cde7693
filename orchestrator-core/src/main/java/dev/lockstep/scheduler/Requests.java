package dev.lockstep.scheduler;

import dev.lockstep.job.Archive;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobRecord.JobAbort;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Request;
import dev.lockstep.job.StoredJobState;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Carries out what users ask of jobs. Clients ask {@link #refusal} first, so that a mistake changes nothing. */
public final class Requests {
    private Requests() {}

    /** Why a request cannot be carried out on the job as it stands, if that is known without the coordinator. */
    public static Optional<String> refusal(Request request, JobRecord job, Archive archive) {
        return job.isStandIn() ? Optional.empty() : request.accept(new Refusal(job, archive));
    }

    /** The step ends its turn if the request needs further ones; it then stays in the inbox. */
    static Step answer(String token, Request request, Optional<JobFaults.Fault> fault, DecisionContext at) {
        JobRecord job = at.state().job(request.job()).orElse(null);
        if (job == null) {
            return Step.of(new Change.AnswerRequest(token, request, "the job has been deleted"));
        }
        if (fault.isPresent()
                && (fault.get().treatment() != JobFaults.Treatment.FAIL || request instanceof Request.Retry)) {
            return aboutFaultyJob(token, request, fault.get(), at);
        }
        Optional<String> refusal = request.accept(new Refusal(job, at.archive()));
        if (refusal.isPresent()) {
            return refuse(token, request, job.id(), refusal.get());
        }
        Step step = request.accept(new Execution(job, at));
        return step.endsTurn() ? step : step.plus(new Change.AnswerRequest(token, request, null));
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

    static Step failed(String token, Request request, String cause, DecisionContext at) {
        String id = at.state().job(request.job()).map(JobRecord::id).orElse("number " + request.job());
        return refuse(token, request, id, "the coordinator cannot do that to job " + id + ": " + cause);
    }

    static Step unreadable(String token) {
        return refuse(token, null, "inbox", "the coordinator cannot read the request; it may run an older Lockstep");
    }

    private static Step refuse(String token, @Nullable Request request, String subject, String reason) {
        return Step.of(
                new Change.Note(subject, "request refused: " + reason),
                new Change.AnswerRequest(token, request, reason));
    }

    private record Refusal(JobRecord job, Archive archive) implements Request.Visitor<Optional<String>> {
        @Override
        public Optional<String> on(Request.Cancel request) {
            return unlessLive();
        }

        @Override
        public Optional<String> on(Request.Abandon request) {
            return unlessLive();
        }

        @Override
        public Optional<String> on(Request.Pause request) {
            return unlessLive().or(() -> when(job.state() == StoredJobState.PAUSED, "is paused already"));
        }

        @Override
        public Optional<String> on(Request.Resume request) {
            return unlessLive().or(() -> when(job.state() != StoredJobState.PAUSED, "is " + state() + ", not paused"));
        }

        @Override
        public Optional<String> on(Request.Delete request) {
            return unlessFinished();
        }

        @Override
        public Optional<String> on(Request.Retry request) {
            return unlessFinished()
                    .or(() -> when(job.isStandIn(), "lost its record, so it cannot be retried; submit it again"))
                    .or(() -> new Rerun(request, job, archive).refusal());
        }

        private Optional<String> unlessLive() {
            return when(job.state().finished(), "has already finished (" + state() + ")");
        }

        private Optional<String> unlessFinished() {
            return when(!job.state().finished(), "is still " + state() + "; wait for it, or cancel it first");
        }

        private Optional<String> when(boolean refused, String why) {
            return refused ? Optional.of("job " + job.id() + " " + why) : Optional.empty();
        }

        private String state() {
            return job.state().name().toLowerCase(Locale.ROOT);
        }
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
            return Step.of(new Change.SaveJob(job.with(StoredJobState.PAUSED)));
        }

        @Override
        public Step on(Request.Resume request) {
            return Step.of(new Change.Note(job.id(), "resumed"), new Change.SaveJob(job.with(StoredJobState.RUNNING)));
        }

        @Override
        public Step on(Request.Delete request) {
            return Step.of(new Change.Note(job.id(), "deleted"), new Change.DeleteJob(job.header()));
        }

        @Override
        public Step on(Request.Retry request) {
            return new Rerun(request, job, at.archive()).next(at.now());
        }

        private Step cancel(int cancels, String reason) {
            JobAbort before = Objects.requireNonNullElse(
                    job.setback(),
                    new JobAbort(null, 0, job.cursor().position(), job.cursor().round()));
            JobAbort after =
                    new JobAbort(before.failure(), before.cancels() + cancels, before.position(), before.round());
            LiveJob live = at.state().jobs().live(job.number()).orElseThrow();
            return Step.of(live.note(before.cancels() == 0 ? "cancelling" : "cancelling, with its when: always phases"))
                    .plus(JobFlow.interrupt(live, after, new PhaseRun.Halt(PhaseRun.Stage.CANCELLED, reason, true)));
        }
    }
}
