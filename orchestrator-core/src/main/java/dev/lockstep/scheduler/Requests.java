package dev.lockstep.scheduler;

import dev.lockstep.job.Archive;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.JobRecord.Setback;
import dev.lockstep.job.JobState;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Request;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;

/** Carries out what users ask of jobs. Clients ask {@link #refusal} first, so that a mistake changes nothing. */
public final class Requests {
    private Requests() {}

    /** Why a request cannot be carried out on the job as it stands, if it cannot. */
    public static Optional<String> refusal(Request request, JobRecord job, Archive archive) {
        boolean needsFinished = request instanceof Request.Retry || request instanceof Request.Delete;
        String state = job.state().name().toLowerCase(Locale.ROOT);
        if (needsFinished != job.state().finished()) {
            return Optional.of("job " + job.id()
                    + (needsFinished
                            ? " is still " + state + "; wait for it, or cancel it first"
                            : " has already finished (" + state + ")"));
        }
        if (request instanceof Request.Pause && job.state() == JobState.PAUSED) {
            return Optional.of("job " + job.id() + " is paused already");
        }
        if (request instanceof Request.Resume && job.state() != JobState.PAUSED) {
            return Optional.of("job " + job.id() + " is " + state + ", not paused");
        }
        return request instanceof Request.Retry retry ? new Rerun(retry, job, archive).refusal() : Optional.empty();
    }

    static void answer(Plan plan) {
        plan.state().requests().forEach((token, request) -> {
            if (plan.full()) {
                return;
            }
            plan.state()
                    .job(request.job())
                    .ifPresent(job -> refusal(request, job, plan.archive())
                            .ifPresentOrElse(
                                    reason -> plan.note(job.id(), "request refused: " + reason),
                                    () -> carryOut(request, job, plan)));
            plan.add(new Change.AnswerRequest(token, request));
        });
    }

    private static void carryOut(Request request, JobRecord record, Plan plan) {
        if (request instanceof Request.Delete) {
            plan.note(record.id(), "deleted");
            plan.add(new Change.DeleteJob(record.header()));
            return;
        }
        if (request instanceof Request.Retry retry) {
            new Rerun(retry, record, plan.archive()).start(plan);
            return;
        }
        Job job = plan.state().liveJob(record.number());
        if (request instanceof Request.Pause) {
            plan.save(job, record.with(JobState.PAUSED));
        } else if (request instanceof Request.Resume) {
            plan.note(job.id(), "resumed");
            plan.save(job, record.with(JobState.RUNNING));
        } else if (request instanceof Request.Cancel) {
            cancel(job, 1, "cancelled", plan);
        } else {
            cancel(job, 2, "interrupted", plan);
        }
    }

    private static void cancel(Job job, int cancels, String reason, Plan plan) {
        Setback before = Objects.requireNonNullElse(
                job.record().setback(),
                new Setback(
                        null,
                        0,
                        job.record().cursor().position(),
                        job.record().cursor().round()));
        Setback after = new Setback(before.failure(), before.cancels() + cancels, before.position(), before.round());
        plan.note(job.id(), before.cancels() == 0 ? "cancelling" : "cancelling, with its when: always phases");
        JobFlow.interrupt(job, after, new PhaseRun.Halt(PhaseRun.Stage.CANCELLED, reason, true), plan);
    }
}
