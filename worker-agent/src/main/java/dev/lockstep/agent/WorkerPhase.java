package dev.lockstep.agent;

import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.Versioned;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** A worker's part in one open phase: being inside its barrier, and the offers that it has there. */
final class WorkerPhase {
    /** A preparation that takes longer is noted in the offers. A quicker one costs no write. */
    private static final long QUICK_PREPARATION_MILLIS = 50;

    private final WorkerInfo worker;
    private final Host host;
    private final BarrierMembership membership;
    private final Map<OfferId, OfferClaim> claims = new LinkedHashMap<>();
    private Versioned<Invitation> invitation;
    private Preparation preparation = Preparation.NONE;
    private long askedAt;

    private enum Preparation {
        NONE,
        ASKED,
        DONE
    }

    WorkerPhase(WorkerInfo worker, Host host, Versioned<Invitation> invitation) {
        this.worker = worker;
        this.host = host;
        this.invitation = invitation;
        this.membership =
                new BarrierMembership(worker, invitation.value().phase().id());
    }

    void onInvitation(Versioned<Invitation> invitation) {
        this.invitation = invitation;
        String stopReason = invitation.value().stopReason();
        if (stopReason != null) {
            stopAll(Outcome.Kind.STOPPED, stopReason);
        }
    }

    void onOffer(Offer offer) {
        claims.computeIfAbsent(offer.id(), id -> new OfferClaim(offer, host));
    }

    RunId run() {
        return invitation.value().phase().runId();
    }

    /** An answer that nobody waits for may be about a preparation that the host has since been told to forget. */
    void onPrepared() {
        preparation = preparation == Preparation.NONE ? Preparation.NONE : Preparation.DONE;
    }

    void onPreparationAbandoned() {
        preparation = preparation == Preparation.DONE ? Preparation.DONE : Preparation.NONE;
    }

    void onRunning(AttemptId attempt, RunningTask task, long now) {
        claimOf(attempt).ifPresent(claim -> membership.onRunning(task, now));
    }

    void onBarrier(AttemptId attempt) {
        claimOf(attempt).ifPresent(claim -> claim.onBarrier(attempt.index()));
    }

    void onEnded(AttemptId attempt, Outcome outcome, long now) {
        claimOf(attempt).ifPresent(claim -> claim.onEnded(outcome));
        membership.onEnded(attempt.index(), now);
        if (outcome.kind() != Outcome.Kind.SUCCEEDED && invitation.value().cautious()) {
            claims.values().forEach(OfferClaim::handBack);
        }
    }

    void onNotStarted(AttemptId attempt, long now) {
        claimOf(attempt).ifPresent(claim -> claim.onNotStarted(attempt.index()));
        membership.onEnded(attempt.index(), now);
    }

    private Optional<OfferClaim> claimOf(AttemptId attempt) {
        return claims.values().stream().filter(claim -> claim.runs(attempt)).findFirst();
    }

    void stopAll(Outcome.Kind kind, String reason) {
        claims.values().forEach(claim -> claim.stopAll(kind, reason));
    }

    /** Starts what may start, and sets aside what must be handed back. */
    void act(boolean available, long now) {
        Invitation terms = invitation.value();
        for (OfferClaim claim : claims.values()) {
            // A gang that has been released starts whole, even if it was paused or drained a moment later.
            boolean released = claim.isReleasedBy(terms.gang());
            if (!available
                    || terms.stopReason() != null
                    || (terms.holding() && !released)
                    || claim.hasWaitedTooLong(terms, now)) {
                claim.handBack();
            } else if (preparation == Preparation.NONE) {
                preparation = Preparation.ASKED;
                askedAt = now;
                host.prepare(terms.phase());
            } else if (terms.gang() == null || released) {
                claim.launch(terms, now);
            }
            claim.answerBarrier(terms.gang());
        }
    }

    boolean isSettled() {
        return claims.values().stream().noneMatch(OfferClaim::isClaimed);
    }

    int running() {
        return claims.values().stream().mapToInt(OfferClaim::running).sum();
    }

    int slotsInUse() {
        return running() * invitation.value().slotsPerTask();
    }

    OptionalLong leftAt() {
        return membership.leftAt();
    }

    long dueAt(boolean available) {
        if (claims.isEmpty() && membership.isInside() != staysWithoutWork(available)) {
            return Long.MIN_VALUE;
        }
        long due = membership.dueAt();
        for (OfferClaim claim : claims.values()) {
            due = Math.min(due, claim.dueAt(invitation.value(), preparation == Preparation.DONE));
            due = claim.hidesPreparation() ? Math.min(due, slowFrom()) : due;
        }
        return due;
    }

    private long slowFrom() {
        return preparation == Preparation.ASKED ? askedAt + QUICK_PREPARATION_MILLIS : Long.MAX_VALUE;
    }

    private boolean staysWithoutWork(boolean available) {
        return available && !invitation.value().draining();
    }

    /** Entering is one write with the first claim, and leaving one with the last outcomes. */
    void draft(PendingTransaction draft, boolean available, long now, long wallMillis) {
        Invitation terms = invitation.value();
        boolean holdsClaim = false;
        boolean takesOn = false;
        boolean reports = false;
        for (OfferClaim claim : claims.values()) {
            OfferClaim.Step step = draft.isFull() ? OfferClaim.Step.NONE : draft(claim, draft, now, wallMillis);
            holdsClaim |= step == OfferClaim.Step.CLAIMS || (claim.isClaimed() && step != OfferClaim.Step.FINISHES);
            takesOn |= step == OfferClaim.Step.CLAIMS;
            reports |= step == OfferClaim.Step.REPORTS || step == OfferClaim.Step.FINISHES;
        }
        boolean inside = holdsClaim || (staysWithoutWork(available) && (membership.isInside() || claims.isEmpty()));
        // A gang's hand-back races with its release, so that too must be against the invitation as it is now.
        boolean backsOut = reports && terms.gang() != null && terms.gang().start() == null;
        if (takesOn || backsOut || (inside && !membership.isInside())) {
            draft.add(new Op.Check(
                    Mailboxes.invitation(worker.registration(), terms.phase().id()), invitation.version()));
        }
        membership.draft(draft, inside, reports, now, wallMillis);
    }

    private OfferClaim.Step draft(OfferClaim claim, PendingTransaction draft, long now, long wallMillis) {
        OfferClaim.Step step = claim.draft(
                draft,
                invitation.value(),
                preparation == Preparation.DONE,
                wallMillis,
                () -> claims.remove(claim.id()));
        if (step == OfferClaim.Step.NONE && !draft.isFull() && claim.hidesPreparation() && now >= slowFrom()) {
            claim.draftPreparing(draft);
        }
        return step;
    }
}
