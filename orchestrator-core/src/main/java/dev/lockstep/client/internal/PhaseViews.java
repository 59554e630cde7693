package dev.lockstep.client.internal;

import dev.lockstep.client.PhaseState;
import dev.lockstep.client.PhaseStatus;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.job.definition.Condition;
import dev.lockstep.job.definition.Loop;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.state.ArtifactTotals;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredJobState;
import dev.lockstep.job.state.TaskCounts;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes the status of each of a job's phases. */
final class PhaseViews {
    private final StoredJob job;
    private final Function<PhaseRun, List<TaskStatus>> failures;
    private final long now;
    private final PhaseWaits waits;

    /** By name, in the order of the file, so that a follower finds the phase that it follows. */
    private final Map<String, PhaseStatus> made = new LinkedHashMap<>();

    PhaseViews(StoredJob job, Function<PhaseRun, List<TaskStatus>> failures, long now) {
        this.job = job;
        this.failures = failures;
        this.now = now;
        this.waits = new PhaseWaits(job);
    }

    List<PhaseStatus> all() {
        for (int position = 0; position < job.spec().phases().size(); position++) {
            PhaseSpec phase = job.spec().phases().get(position);
            PhaseRun run = job.latestRun(phase.name()).orElse(null);
            made.put(
                    phase.name(),
                    run == null || StoredJob.neverOpened(run)
                            ? unopened(position, phase, run)
                            : opened(position, phase, run));
        }
        return List.copyOf(made.values());
    }

    /** {@code skip} is the run that a graph stores for a phase that it skips. */
    private PhaseStatus unopened(int position, PhaseSpec phase, @Nullable PhaseRun skip) {
        OptionalInt known = job.knownTasks(phase);
        int total = known.orElse(0);
        boolean past = job.isPast(position);
        return new PhaseStatus(
                phase.name(),
                past ? PhaseState.SKIPPED : PhaseState.PENDING,
                loopAt(position),
                skip == null ? 0 : skip.round(),
                known.isPresent(),
                total,
                past ? 0 : total,
                0,
                0,
                0,
                past ? total : 0,
                0,
                null,
                null,
                null,
                List.of(),
                List.of(),
                List.of(),
                job.warningsOf(phase.name()),
                needs(phase),
                phase.followed().orElse(null),
                condition(phase),
                skip != null ? waits.toRunAgain(position, skip) : past ? null : waits.toStart(position),
                waits.isHeld(position),
                skip != null ? reason(skip) : past && job.isGraph() ? "the job ended before it" : null,
                artifacts(phase, TaskCounts.ZERO),
                List.of(),
                null,
                0);
    }

    private PhaseStatus opened(int position, PhaseSpec phase, PhaseRun run) {
        List<Member> members = job.membersIn(run);
        boolean ended = run.stage().ended();
        boolean reopens = job.awaitsReopening(run);
        // Runs and members are read one after another, so a later one may be ahead of these counts.
        int skipped = ended ? run.unsettled() : Math.min(job.followedBy(run).skippedTasks(), run.unsettled());
        PhaseEstimate estimate = new PhaseEstimate(
                run,
                members.stream().flatMap(member -> member.running().stream()).toList(),
                ended ? 0 : skipped,
                now);
        List<TaskStatus> runningTasks = Views.runningIn(run, members);
        int running = Math.min(runningTasks.size(), run.unsettled() - skipped);
        return new PhaseStatus(
                run.phase(),
                job.stateOf(run),
                loopAt(position),
                run.round(),
                run.total() > 0 || ended,
                run.total(),
                run.unsettled() - skipped - running,
                running,
                run.counts().succeeded(),
                run.counts().failed(),
                run.counts().stopped() + skipped,
                estimate.fraction(),
                job.record().state() == StoredJobState.RUNNING ? etaSeconds(phase, estimate) : null,
                reopens ? null : Views.time(run.times().openedAt()),
                reopens ? null : Views.time(run.times().endedAt()),
                members.stream()
                        .map(member -> new PhaseStatus.Member(
                                member.worker(),
                                Instant.ofEpochMilli(member.enteredAt()),
                                member.running().size()))
                        .toList(),
                runningTasks,
                failures.apply(run),
                job.warningsOf(run.phase()),
                needs(phase),
                phase.followed().orElse(null),
                condition(phase),
                waitingFor(position, run),
                waits.isHeld(position),
                job.isGraph() ? reasonOfEnd(position, run) : null,
                artifacts(phase, run.counts()),
                Views.silentIn(run),
                UsageViews.of(run.counts().usage(), runningTasks, now),
                run.counts().stopped());
    }

    private static PhaseStatus.@Nullable Artifacts artifacts(PhaseSpec phase, TaskCounts counts) {
        ArtifactTotals kept = counts.artifactsOrNone();
        return phase.artifacts() ? new PhaseStatus.Artifacts(kept.files(), kept.bytes()) : null;
    }

    private @Nullable String waitingFor(int position, PhaseRun run) {
        if (job.awaitsReopening(run)) {
            return waits.toStart(position);
        }
        return run.stage().ended() ? waits.toRunAgain(position, run) : waits.toGoOn(run);
    }

    private @Nullable String reasonOfEnd(int position, PhaseRun run) {
        return run.halt() == null ? waits.loopFailure(position, run) : reason(run);
    }

    private @Nullable Long etaSeconds(PhaseSpec phase, PhaseEstimate estimate) {
        PhaseStatus followed = phase.followed().map(made::get).orElse(null);
        return followed != null && followed.pending() + followed.running() > 0
                ? estimate.etaSecondsAfter(followed.etaSeconds())
                : estimate.etaSeconds();
    }

    private @Nullable String loopAt(int position) {
        return job.spec().loopAt(position).map(Loop::name).orElse(null);
    }

    private static @Nullable List<String> needs(PhaseSpec phase) {
        return phase.needs() == null ? null : phase.needs().names();
    }

    private static PhaseStatus.@Nullable If condition(PhaseSpec phase) {
        Condition condition = phase.condition();
        return condition == null ? null : new PhaseStatus.If(condition.phase(), condition.line());
    }

    private static @Nullable String reason(PhaseRun run) {
        return run.halt() == null || !run.stage().ended() ? null : run.halt().reason();
    }
}
