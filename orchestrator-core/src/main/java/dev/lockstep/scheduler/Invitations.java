package dev.lockstep.scheduler;

import dev.lockstep.job.FailurePolicy;
import dev.lockstep.job.Gang;
import dev.lockstep.job.Invitation;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseRun.Halt;
import dev.lockstep.job.PhaseRun.Stage;
import dev.lockstep.job.Placement;
import dev.lockstep.job.WorkerInfo;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps what each worker has been told about an open phase equal to what is now true of it. */
final class Invitations {
    /** With this many failures allowed, a few more tasks after the decisive one are not worth slowing down for. */
    private static final int GENEROUS_ALLOWANCE = 100;

    private Invitations() {}

    static void update(Job job, Plan plan) {
        if (!job.hasOpenPhase()) {
            return;
        }
        Roll roll = plan.state().roll();
        Traffic traffic = plan.state().traffic(job.phase().id());
        Set<String> invited = new LinkedHashSet<>(traffic.invitations().keySet());
        traffic.offers().forEach(offer -> invited.add(offer.id().registration()));
        Placement rules = job.phaseSpec().placement();
        if (job.phase().stage() == Stage.GATHERING && job.phase().halt() == null && rules.minWorkers() > 1) {
            roll.suiting(rules).forEach(worker -> invited.add(worker.registration()));
        }
        for (String registration : invited) {
            Optional<WorkerInfo> worker = roll.registered(registration);
            if (worker.isPresent() && !plan.full()) {
                Invitation told = traffic.invitations().get(registration);
                Invitation due = invitation(job, roll.isDrained(worker.get()), told);
                if (!due.equals(told)) {
                    plan.add(new Change.Invite(registration, due, told != null));
                }
            }
        }
    }

    private static Invitation invitation(Job job, boolean drained, @Nullable Invitation told) {
        PhaseRun phase = job.phase();
        Halt halt = phase.halt();
        FailurePolicy policy = job.phaseSpec().failure();
        // Once draining it stays so: an offer of tasks that were handed back is invitation enough to come back in.
        boolean allOffered =
                phase.stage() == Stage.RELEASED && ((told != null && told.draining()) || nothingFresh(phase));
        return new Invitation(
                phase.context(),
                job.phaseSpec().placement().resources().slots(),
                stopReason(phase),
                halt != null || job.paused() || drained,
                halt != null || allOffered || drained,
                policy.failFast() && policy.allowFailures().outOf(phase.total()) < GENEROUS_ALLOWANCE,
                phase.gang());
    }

    private static boolean nothingFresh(PhaseRun phase) {
        return phase.backlog().queued() == phase.total()
                && phase.backlog().batches().stream()
                        .noneMatch(batch -> batch.tries().untried());
    }

    private static @Nullable String stopReason(PhaseRun phase) {
        Halt halt = phase.halt();
        if (halt != null && halt.stopsTasks()) {
            return halt.reason();
        }
        Gang gang = phase.gang();
        return gang == null || gang.upset() == null ? null : gang.upset().reason();
    }
}
