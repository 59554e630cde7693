package dev.lockstep.scheduler.placement;

import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.protocol.Gang;
import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.InFlight;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.WorkerRegistry;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps what each worker has been told about an open phase equal to what is now true of it. */
public final class Invitations {
    /**
     * With this many failures allowed, workers do not stop to ask after each, so a few tasks may start after the last.
     */
    private static final int MANY_ALLOWED_FAILURES = 100;

    private Invitations() {}

    /** The invitations that are missing or out of date. */
    public static List<Change> due(OpenPhase phase, WorkerRegistry workers) {
        InFlight inFlight = phase.inFlight();
        Set<String> invited = new LinkedHashSet<>(inFlight.invitations().keySet());
        inFlight.offers().forEach(offer -> invited.add(offer.id().registration()));
        if (phase.run().stage() == Stage.GATHERING
                && phase.run().halt() == null
                && phase.placement().minWorkers() > 1) {
            workers.suiting(phase.placement()).forEach(worker -> invited.add(worker.registration()));
        }
        List<Change> changes = new ArrayList<>();
        for (String registration : invited) {
            workers.registered(registration).ifPresent(worker -> {
                Invitation sent = inFlight.invitations().get(registration);
                Invitation due = invitation(phase, worker, workers.isDrained(worker), sent);
                if (!due.equals(sent)) {
                    changes.add(new Change.Invite(registration, due, sent != null));
                }
            });
        }
        return changes;
    }

    private static Invitation invitation(
            OpenPhase open, WorkerInfo worker, boolean drained, @Nullable Invitation sent) {
        PhaseRun phase = open.run();
        Halt halt = phase.halt();
        FailurePolicy policy = open.failure();
        // An invitation stays draining. A worker that is offered returned tasks enters the barrier again to claim them.
        boolean allOffered =
                phase.stage() == Stage.RELEASED && ((sent != null && sent.draining()) || hasOfferedAll(open));
        return new Invitation(
                phase.context(),
                open.placement().heldOn(worker.resources()).slots(),
                stopReason(phase),
                halt != null || open.job().paused() || drained,
                halt != null || allOffered || drained,
                policy.failFast() && policy.allowFailures().outOf(phase.total()) < MANY_ALLOWED_FAILURES,
                phase.gang(),
                policy.lostAfter(),
                phase.ordersOrNone().forWorkers());
    }

    private static boolean hasOfferedAll(OpenPhase phase) {
        return phase.hasQueuedAll()
                && phase.run().backlog().batches().stream()
                        .noneMatch(batch -> batch.tries().untried());
    }

    private static @Nullable String stopReason(PhaseRun phase) {
        Halt halt = phase.halt();
        if (halt != null && halt.stopsTasks()) {
            return halt.reason();
        }
        Gang gang = phase.gang();
        return gang == null || gang.restartCause() == null
                ? null
                : gang.restartCause().reason();
    }
}
