package dev.lockstep.job.state;

import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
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

    @Override
    public Optional<String> on(Request.CancelTasks request) {
        return unlessLive().or(() -> unlessKnown(request.phase()));
    }

    @Override
    public Optional<String> on(Request.RestartTasks request) {
        return unlessLive()
                .map(refusal -> refusal + "; to run its failed tasks again, use 'lockstep retry'")
                .or(() -> unlessKnown(request.phase()))
                .or(() -> when(
                        !request.force()
                                && spec().phase(request.phase()).failure().atMostOnce(),
                        "has 'on_lost: fail' in phase " + request.phase()
                                + ", whose tasks run at most once; add --force to run them again"));
    }

    @Override
    public Optional<String> on(Request.Adjust request) {
        String phase = request.phase();
        if (phase == null) {
            return unlessLive()
                    .or(() -> when(
                            request.settings().priority() == null
                                    && spec().phases().stream()
                                            .allMatch(each -> each.placement().gang()),
                            "has only gangs, which start and fail as a whole"));
        }
        return unlessLive()
                .or(() -> unlessKnown(phase))
                .or(() -> when(
                        request.settings().priority() != null,
                        "has one priority for all its phases; set it without a phase"))
                .or(() -> when(
                        spec().phase(phase).placement().gang(),
                        "has a gang in phase " + phase + ", which starts and fails as a whole"))
                .or(() -> when(
                        job.overridesOrNone()
                                        .with(phase, request.settings())
                                        .ofPhases()
                                        .size()
                                > Overrides.MOST_PHASES,
                        "has settings for " + Text.count(Overrides.MOST_PHASES, "phase")
                                + " already, which is the limit"));
    }

    private JobSpec spec() {
        return archive.spec(job.header().bundle());
    }

    private Optional<String> unlessKnown(String phase) {
        return when(
                spec().positionOf(phase) < 0,
                "has no phase '" + Text.printable(Text.abbreviate(phase, Limits.NAME_CHARACTERS)) + "'; it has "
                        + Text.some(
                                spec().phases().stream().map(PhaseSpec::name).toList()));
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
        String remedy = job.state() == StoredJobState.PAUSED ? "resume it" : "wait for it";
        if (!job.state().finished() && job.abort() != null && job.abort().cancels() > 0) {
            return when(true, "is still being cancelled; " + remedy);
        }
        return when(!job.state().finished(), "is still " + state() + "; " + remedy + ", or cancel it first");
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
