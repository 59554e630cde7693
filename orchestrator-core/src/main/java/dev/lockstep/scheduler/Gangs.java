package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.FailurePolicy;
import dev.lockstep.job.Gang;
import dev.lockstep.job.Gang.Upset;
import dev.lockstep.job.GangStart;
import dev.lockstep.job.Offer;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Report;
import dev.lockstep.job.Text;
import dev.lockstep.job.Tries;
import dev.lockstep.job.WorkerInfo;
import java.util.List;
import java.util.Optional;

/** A gang's life once it has its slots: the release, its barrier calls, and starting over when a member drops out. */
final class Gangs {
    private Gangs() {}

    /** What a report means for the gang. Any member that is no longer running breaks the barrier for the rest. */
    static Gang after(Report report, Gang before, FailurePolicy policy, long now) {
        Gang gang = before;
        if (!report.returned().isEmpty()) {
            String reason = "member " + report.returned().first() + " could not start on " + report.worker();
            gang = gang.start() == null
                    ? upset(gang, new Upset(reason, gang.tries(), 0, false))
                    : upset(gang, reason, Failures.afterLoss(gang.tries(), policy), true, now);
        }
        for (Outcome outcome : report.outcomes()) {
            gang = gang.brokenBy("member " + outcome.index() + " has exited");
            if (outcome.kind() == Outcome.Kind.FAILED || outcome.kind() == Outcome.Kind.LOST) {
                String reason = "member " + outcome.index() + " failed: "
                        + Failures.explained(outcome, gang.tries(), policy).reason();
                gang = upset(
                        gang,
                        reason,
                        Failures.again(outcome, gang.tries(), policy),
                        outcome.kind() == Outcome.Kind.LOST,
                        now);
            }
        }
        return gang;
    }

    private static Gang upset(Gang gang, String reason, Optional<Failures.Again> again, boolean loss, long now) {
        Tries next = again.map(Failures.Again::tries).orElse(null);
        return upset(
                gang,
                new Upset(
                        reason,
                        next,
                        again.map(terms -> now + terms.delay().toMillis()).orElse(0L),
                        loss));
    }

    /** The first cause counts, except that a loss outranks a failure: peers often notice a dead host before we do. */
    private static Gang upset(Gang gang, Upset upset) {
        Upset earlier = gang.upset();
        return earlier == null || (upset.loss() && !earlier.loss()) ? gang.with(upset) : gang;
    }

    static void advance(Job job, Plan plan) {
        PhaseRun phase = job.phase();
        Gang gang = requireNonNull(phase.gang());
        if (phase.halt() != null) {
            return;
        }
        if (gang.upset() != null) {
            if (phase.backlog().out() == 0) {
                startOver(job, gang.upset(), plan);
            }
            return;
        }
        List<Offer> claimed = plan.state().traffic(phase.id()).offers().stream()
                .filter(offer -> offer.claim() != null)
                .toList();
        if (claimed.isEmpty()
                || claimed.stream().mapToInt(offer -> offer.tasks().size()).sum() < phase.total()) {
            return;
        }
        if (gang.start() != null) {
            int calls = claimed.stream()
                    .mapToInt(offer -> requireNonNull(offer.claim()).arrivals())
                    .min()
                    .orElseThrow();
            plan.save(job, phase.with(gang.passing(Math.max(calls, gang.passed()))));
        } else if (!job.paused()) {
            release(job, gang, claimed, plan);
        }
    }

    private static void release(Job job, Gang gang, List<Offer> claimed, Plan plan) {
        PhaseRun phase = job.phase();
        String[] peers = new String[phase.total()];
        int port = 0;
        for (Offer offer : claimed) {
            Optional<WorkerInfo> worker =
                    plan.state().roll().registered(offer.id().registration());
            if (worker.isEmpty()) {
                return;
            }
            offer.tasks().stream().forEach(index -> peers[index] = worker.get().host());
            port = offer.tasks().contains(0) ? requireNonNull(offer.claim()).port() : port;
        }
        List<String> members = claimed.stream()
                .map(offer -> offer.id().registration())
                .distinct()
                .toList();
        plan.add(new Change.RequireMembers(phase.id(), members));
        plan.save(job, phase.with(gang.started(new GangStart(List.of(peers), port))));
        plan.note(
                job.subject(), "released: a gang of " + phase.total() + " on " + Text.count(members.size(), "worker"));
    }

    private static void startOver(Job job, Upset upset, Plan plan) {
        PhaseRun phase = job.phase();
        Tries next = upset.next();
        if (next == null) {
            plan.save(job, phase.with(new PhaseRun.Halt(PhaseRun.Stage.FAILED, upset.reason(), true)));
            return;
        }
        plan.note(job.subject(), "starts over: " + upset.reason());
        plan.save(
                job,
                phase.with(phase.backlog().restartAt(next.attempt()))
                        .with(phase.tally().restarted())
                        .with(Gang.forming(next, upset.notBefore())));
    }
}
