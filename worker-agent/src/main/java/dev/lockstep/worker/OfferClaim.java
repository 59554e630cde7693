package dev.lockstep.worker;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.Gang;
import dev.lockstep.job.protocol.Invitation;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Mailboxes;
import dev.lockstep.store.Reservations;
import dev.lockstep.store.tree.Op;
import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Limits;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A worker's state for one offer, from claiming it to reporting its last task. No task starts before the claim is
 * stored, and a task stays in the stored offer until the transaction that reports it.
 */
final class OfferClaim {
    /** Reporting a success may wait until this long after its task started, so that short tasks share a write. */
    private static final long BATCH_MILLIS = 250;

    /**
     * No task starts while this much output is unreported, since tasks can produce it faster than ZooKeeper stores it.
     */
    private static final int MAX_UNREPORTED_BYTES = 256 * Limits.KIB;

    private final Host host;
    private final Deque<Integer> waiting = new ArrayDeque<>();
    /** When each running task was launched. */
    private final Map<Integer, Long> running = new LinkedHashMap<>();

    private final Set<Integer> stopping = new HashSet<>();

    private final List<Ended> ended = new ArrayList<>();
    private final List<Integer> returned = new ArrayList<>();
    private final BarrierCalls calls = new BarrierCalls();
    private Offer stored;
    private int version;
    private long claimedAt;
    private int unreportedBytes;

    /** What a pending transaction does to the offer. */
    enum Step {
        NONE,
        CLAIMS,
        REPORTS,
        FINISHES
    }

    private record Ended(Outcome outcome, long dueAt) {}

    OfferClaim(Offer offer, Host host) {
        this.stored = offer;
        this.host = host;
        offer.tasks().stream().forEach(waiting::add);
    }

    OfferId id() {
        return stored.id();
    }

    boolean isClaimed() {
        return stored.claim() != null;
    }

    /** Whether the coordinator has told this attempt of the gang to start. */
    boolean isReleasedBy(@Nullable Gang gang) {
        return isClaimed()
                && gang != null
                && gang.start() != null
                && gang.tries().attempt() == stored.tries().attempt();
    }

    boolean hasWaitedTooLong(Invitation invitation, long now) {
        return now >= handBackAt(invitation);
    }

    /** When the tasks that have not started go back to the coordinator, so that other workers can run them. */
    private long handBackAt(Invitation invitation) {
        return isClaimed() && invitation.gang() == null && !waiting.isEmpty() && (!running.isEmpty() || isThrottled())
                ? claimedAt + Offer.START_WITHIN.toMillis()
                : Long.MAX_VALUE;
    }

    boolean runs(AttemptId attempt) {
        return attempt.attempt() == stored.tries().attempt() && running.containsKey(attempt.index());
    }

    int running() {
        return running.size();
    }

    private boolean isThrottled() {
        return unreportedBytes >= MAX_UNREPORTED_BYTES;
    }

    void launch(Invitation invitation, long now) {
        Gang gang = invitation.gang();
        while (isClaimed() && running.size() < stored.grant() && !waiting.isEmpty() && !isThrottled()) {
            int index = waiting.remove();
            running.put(index, now);
            host.launch(invitation.phase(), id(), attempt(index), gang == null ? null : gang.start());
        }
    }

    /** Gives up the tasks that have not started. The next report returns them to the coordinator. */
    void handBack() {
        returned.addAll(waiting);
        waiting.clear();
    }

    void stopAll(Outcome.Kind kind, String reason) {
        running.keySet().stream().filter(stopping::add).forEach(index -> host.stop(attempt(index), kind, reason));
    }

    void onNotStarted(int index) {
        running.remove(index);
        returned.add(index);
        handBack();
    }

    void onEnded(Outcome outcome) {
        long launchedAt = requireNonNull(running.remove(outcome.index()));
        calls.onEnded(outcome.index());
        ended.add(new Ended(outcome, outcome.failure() == null ? launchedAt + BATCH_MILLIS : Long.MIN_VALUE));
        unreportedBytes += outputBytes(outcome);
    }

    private static int outputBytes(Outcome outcome) {
        return outcome.output() == null ? 0 : outcome.output().bytes();
    }

    /** Whether the stored offer shows neither a claim nor that its phase is being prepared. */
    boolean isUnclaimedAndNotPreparing() {
        return !isClaimed() && !stored.preparing();
    }

    void addPreparingWrite(PendingTransaction transaction) {
        Offer preparing = stored.whilePreparing();
        transaction.add(write(preparing), now -> onStored(preparing));
    }

    void onBarrier(int index) {
        calls.onCall(index);
    }

    void answerBarrier(@Nullable Gang gang) {
        if (gang != null) {
            calls.answer(gang, (index, failure) -> host.answerBarrier(attempt(index), failure));
        }
    }

    /**
     * When this offer next needs a write or a decision: {@code Long.MIN_VALUE} for now, {@code MAX_VALUE} for never.
     */
    long dueAt(Invitation invitation, boolean prepared) {
        if (!returned.isEmpty() || isThrottled() || (prepared && !isClaimed()) || hasNewArrivals(invitation)) {
            return Long.MIN_VALUE;
        }
        if (ended.isEmpty()) {
            return handBackAt(invitation);
        }
        // Report at once if the coordinator can refill a slot, and for any change in a gang.
        boolean slotIsFree = waiting.isEmpty() && (running.isEmpty() || !invitation.draining());
        if (slotIsFree || invitation.gang() != null) {
            return Long.MIN_VALUE;
        }
        long due = handBackAt(invitation);
        for (Ended entry : ended) {
            due = Math.min(due, entry.dueAt());
        }
        return due;
    }

    /** Whether all gang members here have reached a {@code lockstep barrier} call that is not stored yet. */
    private boolean hasNewArrivals(Invitation invitation) {
        Offer.Claim claim = stored.claim();
        return invitation.gang() != null && claim != null && calls.madeByAll(stored.tasks()) > claim.arrivals();
    }

    /** Adds this offer's next write, if it has one. {@code onFinished} runs when its last task has been reported. */
    Step addWrite(
            PendingTransaction transaction,
            Invitation invitation,
            boolean prepared,
            long wallMillis,
            Runnable onFinished) {
        Offer.Claim claim = stored.claim();
        if (!ended.isEmpty() || !returned.isEmpty()) {
            return report(transaction, onFinished);
        }
        if (claim == null && prepared) {
            int port = invitation.gang() != null && stored.tasks().contains(0) ? host.freePort() : 0;
            Offer claimed = stored.claimed(stored.tasks(), new Offer.Claim(wallMillis, port, 0));
            transaction.add(write(claimed), now -> {
                onStored(claimed);
                claimedAt = now;
            });
            return Step.CLAIMS;
        }
        if (claim != null && hasNewArrivals(invitation)) {
            Offer arrived = stored.claimed(
                    stored.tasks(), new Offer.Claim(claim.at(), claim.port(), calls.madeByAll(stored.tasks())));
            transaction.add(write(arrived), now -> onStored(arrived));
        }
        return Step.NONE;
    }

    private Step report(PendingTransaction transaction, Runnable onFinished) {
        List<Outcome> outcomes = new ArrayList<>();
        while (outcomes.size() < ended.size() && !transaction.isFull()) {
            Outcome outcome = ended.get(outcomes.size()).outcome();
            transaction.countBytes(outcome.weight());
            outcomes.add(outcome);
            if (outcome.output() != null && outcome.output().pages() > 0) {
                transaction.add(Reservations.release(
                        attempt(outcome.index()), outcome.output().bytes()));
            }
        }
        Report report = new Report(id(), version, stored.worker(), stored.tries(), outcomes, IndexSet.of(returned));
        IndexSet remaining = stored.tasks()
                .minus(report.returned())
                .minus(IndexSet.of(outcomes.stream().map(Outcome::index).toList()));
        transaction.add(Op.create(Mailboxes.path(report), Codec.encode(report)), now -> {
            ended.subList(0, outcomes.size()).clear();
            unreportedBytes -=
                    outcomes.stream().mapToInt(OfferClaim::outputBytes).sum();
            returned.subList(0, report.returned().size()).clear();
        });
        if (remaining.isEmpty()) {
            transaction.add(new Op.Delete(Mailboxes.path(id()), version), now -> onFinished.run());
            return Step.FINISHES;
        }
        Offer rest = stored.claimed(remaining, requireNonNull(stored.claim()));
        transaction.add(write(rest), now -> onStored(rest));
        return Step.REPORTS;
    }

    private Op write(Offer offer) {
        return new Op.Update(Mailboxes.path(id()), Codec.encode(offer), version);
    }

    private void onStored(Offer offer) {
        stored = offer;
        version++;
    }

    private AttemptId attempt(int index) {
        return new AttemptId(id().phase(), index, stored.tries().attempt());
    }
}
