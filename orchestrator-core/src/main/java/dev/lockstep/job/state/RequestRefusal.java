package dev.lockstep.job.state;

import dev.lockstep.job.protocol.Request;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Why a job's state rules out a request. Clients ask first, so that a mistake changes nothing; the coordinator asks again. */
public final class RequestRefusal implements Request.Visitor<Optional<String>> {
    private final JobRecord job;
    private final Archive archive;

    private RequestRefusal(JobRecord job, Archive archive) {
        this.job = job;
        this.archive = archive;
    }

    public static Optional<String> of(Request request, JobRecord job, Archive archive) {
        return request.accept(new RequestRefusal(job, archive));
    }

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
        boolean paused = job.state() == StoredJobState.PAUSED
                || (job.graph() != null && !job.graph().held().isEmpty());
        return unlessLive().or(() -> when(!paused, "is " + state() + ", not paused"));
    }

    @Override
    public Optional<String> on(Request.Delete request) {
        return unlessFinished();
    }

    @Override
    public Optional<String> on(Request.Retry request) {
        return unlessRetryable().or(() -> retryRefusal(new RetryTerms(request, job, archive)));
    }

    @Override
    public Optional<String> on(Request.Revoke request) {
        return unlessRetryable();
    }

    /** Why a retry would be refused once these revocations have been carried out. */
    public static Optional<String> afterRevoking(
            List<Request.Revoke> revocations, Request.Retry request, JobRecord job, Archive archive) {
        List<PhaseRun> runs = new Revocations(job, archive).runsAfter(revocations);
        return retryRefusal(new RetryTerms(request, job, archive, runs));
    }

    private static Optional<String> retryRefusal(RetryTerms terms) {
        return terms.isGraph() ? new GraphRetryScope(terms).refusal() : new SequenceRetryScope(terms).refusal();
    }

    private Optional<String> unlessLive() {
        return when(job.state().finished(), "has already finished (" + state() + ")");
    }

    private Optional<String> unlessFinished() {
        return when(!job.state().finished(), "is still " + state() + "; wait for it, or cancel it first");
    }

    private Optional<String> unlessRetryable() {
        return unlessFinished()
                .or(() -> when(job.isStandIn(), "lost its record, so it cannot be retried; submit it again"));
    }

    private Optional<String> when(boolean refused, String why) {
        return refused ? Optional.of("job " + job.id() + " " + why) : Optional.empty();
    }

    private String state() {
        return job.state().name().toLowerCase(Locale.ROOT);
    }
}
