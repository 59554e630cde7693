package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.Batch;
import dev.lockstep.job.FailurePolicy;
import dev.lockstep.job.Gang;
import dev.lockstep.job.IndexSet;
import dev.lockstep.job.Limits;
import dev.lockstep.job.Offer;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.Outcome.Failure;
import dev.lockstep.job.Outcome.Kind;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseRun.Halt;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.Report;
import dev.lockstep.job.RunningTask;
import dev.lockstep.job.Tally;
import dev.lockstep.job.TaskResult;
import dev.lockstep.job.Text;
import dev.lockstep.job.Tries;
import dev.lockstep.job.Versioned;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Takes back tasks from workers, reported or lost, and moves each into the results or the backlog. */
final class Returns {
    /** Only so many of a phase's attempts keep their last lines, so that a million failures do not fill the store. */
    private static final int MISHAPS_WITH_LAST_LINES = 1_000;

    private Returns() {}

    static void fold(Job job, Plan plan) {
        if (!job.hasOpenPhase()) {
            return;
        }
        Traffic traffic = plan.state().traffic(job.phase().id());
        while (!plan.full() && traffic.nextReport().isPresent()) {
            Report report = traffic.nextReport().orElseThrow();
            plan.add(new Change.TakeReport(report));
            receive(job, report, report.tries(), plan);
        }
        for (Versioned<Offer> offer : traffic.versionedOffers()) {
            if (!plan.full()
                    && plan.state().roll().hasDeparted(offer.value().id().registration())) {
                plan.add(new Change.WithdrawOffer(offer.value().id(), offer.version()));
                declareLost(job, offer.value(), plan);
            }
        }
    }

    /**
     * Writes the report that a departed worker could not. Tasks start in order, so the lowest of a claim were running,
     * and any of the rest may have started too. A gang's have not before its release.
     */
    private static void declareLost(Job job, Offer offer, Plan plan) {
        Offer.Claim claim = offer.claim();
        Gang gang = job.phase().gang();
        if (claim == null || (gang != null && gang.start() == null)) {
            receive(
                    job,
                    new Report(offer.id(), 0, offer.worker(), offer.tries(), List.of(), offer.tasks()),
                    offer.tries(),
                    plan);
            return;
        }
        IndexSet running = offer.tasks().lowest(offer.grant());
        Failure failure = new Failure(null, "worker " + offer.worker() + " was lost", null);
        List<Outcome> lost = running.stream()
                .mapToObj(index -> new RunningTask(index, offer.tries().attempt(), null, claim.at(), null))
                .map(task -> new Outcome(task, Kind.LOST, plan.now(), failure, null))
                .toList();
        Report report = new Report(
                offer.id(),
                0,
                offer.worker(),
                offer.tries(),
                lost,
                offer.tasks().minus(running));
        receive(job, report, offer.tries().afterLoss(), plan);
    }

    /** {@code returnedTries} are the terms on which the tasks without an outcome are queued again. */
    private static void receive(Job job, Report report, Tries returnedTries, Plan plan) {
        PhaseSpec spec = job.phaseSpec();
        PhaseRun phase = job.phase().servedAt(plan.now());
        boolean alone = phase.gang() == null;
        String pinnedTo = spec.onEachWorker() || spec.placement().sameWorkerAs() != null ? report.worker() : null;
        List<Batch> again = new ArrayList<>(List.of(Batch.ready(report.returned(), returnedTries, pinnedTo)));
        List<TaskResult> results = new ArrayList<>();
        Tally tally = phase.tally();
        for (Outcome reported : report.outcomes()) {
            Outcome outcome = Failures.explained(reported, report.tries(), spec.failure());
            if (outcome.output() != null
                    && tally.yield().bytes() + outcome.output().bytes() > Limits.PHASE_DATA_BYTES) {
                String reason = "the phase's output passes the limit of " + Text.size(Limits.PHASE_DATA_BYTES);
                outcome = outcome.failedBy(Kind.FAILED, new Failure(null, reason, null));
                phase = phase.halt() == null ? phase.with(new Halt(PhaseRun.Stage.FAILED, reason, true)) : phase;
            }
            // A halted phase starts nothing more, but a lost task that could run again has not failed.
            Optional<Failures.Again> next = alone && (phase.halt() == null || outcome.kind() == Kind.LOST)
                    ? Failures.again(outcome, report.tries(), spec.failure())
                    : Optional.empty();
            if (next.isPresent()) {
                again.add(retry(outcome, next.get(), report.worker(), pinnedTo, plan.now()));
            }
            TaskResult result = new TaskResult(report.worker(), trimmed(outcome, tally), next.isPresent());
            results.add(result);
            tally = tally.plus(result);
        }
        phase = phase.with(tally).with(phase.backlog().receive(report.size(), alone ? again : List.of()));
        phase = alone
                ? haltedIfFailing(phase, spec.failure())
                : phase.with(Gangs.after(report, requireNonNull(phase.gang()), spec.failure(), plan.now()));
        if (!results.isEmpty()) {
            plan.addResults(phase, results);
        }
        plan.save(job, phase);
    }

    private static PhaseRun haltedIfFailing(PhaseRun phase, FailurePolicy policy) {
        return phase.halt() == null && policy.failFast()
                ? Failures.excess(phase, policy).map(phase::with).orElse(phase)
                : phase;
    }

    private static Batch retry(
            Outcome outcome, Failures.Again again, String worker, @Nullable String pinnedTo, long now) {
        IndexSet task = IndexSet.of(outcome.index());
        return outcome.kind() == Kind.LOST
                ? Batch.ready(task, again.tries(), pinnedTo)
                : new Batch(task, again.tries(), now + again.delay().toMillis(), worker, pinnedTo);
    }

    private static Outcome trimmed(Outcome outcome, Tally tally) {
        Failure failure = outcome.failure();
        return failure == null || tally.mishaps() < MISHAPS_WITH_LAST_LINES
                ? outcome
                : outcome.failedBy(outcome.kind(), new Failure(failure.exitCode(), failure.reason(), null));
    }
}
