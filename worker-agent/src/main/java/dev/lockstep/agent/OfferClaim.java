package dev.lockstep.agent;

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
 * One offer, from its claim to the report of its last task. Nothing runs before the claim is stored, and a task stays
 * in the stored offer until the transaction that reports it.
 */
final class OfferClaim {
    /** An outcome waits until its task began this long ago, so that short tasks share a write and long ones do not wait. */
    private static final long GATHER_MILLIS = 250;

    /** No task starts while this much output waits to be reported, since tasks can write faster than ZooKeeper. */
    private static final int MOST_UNREPORTED_BYTES = 256 * Limits.KIB;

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

    /** What a draft does with the offer. */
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

    boolean isReleasedBy(@Nullable Gang gang) {
        return isClaimed()
                && gang != null
                && gang.start() != null
                && gang.tries().attempt() == stored.tries().attempt();
    }

    boolean hasWaitedTooLong(Invitation terms, long now) {
        return now >= patienceEndsAt(terms);
    }

    private long patienceEndsAt(Invitation terms) {
        return isClaimed() && terms.gang() == null && !waiting.isEmpty() && (!running.isEmpty() || isThrottled())
                ? claimedAt + Offer.PATIENCE.toMillis()
                : Long.MAX_VALUE;
    }

    boolean runs(AttemptId attempt) {
        return attempt.attempt() == stored.tries().attempt() && running.containsKey(attempt.index());
    }

    int running() {
        return running.size();
    }

    private boolean isThrottled() {
        return unreportedBytes >= MOST_UNREPORTED_BYTES;
    }

    void launch(Invitation terms, long now) {
        Gang gang = terms.gang();
        while (isClaimed() && running.size() < stored.grant() && !waiting.isEmpty() && !isThrottled()) {
            int index = waiting.remove();
            running.put(index, now);
            host.launch(terms.phase(), attempt(index), gang == null ? null : gang.start());
        }
    }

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
        ended.add(new Ended(outcome, outcome.failure() == null ? launchedAt + GATHER_MILLIS : Long.MIN_VALUE));
        unreportedBytes += outputBytes(outcome);
    }

    private static int outputBytes(Outcome outcome) {
        return outcome.output() == null ? 0 : outcome.output().bytes();
    }

    /** Whether the stored offer has neither a claim nor a note that its phase is being prepared. */
    boolean hidesPreparation() {
        return !isClaimed() && !stored.preparing();
    }

    void draftPreparing(PendingTransaction draft) {
        Offer preparing = stored.whilePreparing();
        draft.add(write(preparing), now -> onStored(preparing));
    }

    void onBarrier(int index) {
        calls.onCall(index);
    }

    void answerBarrier(@Nullable Gang gang) {
        if (gang != null) {
            calls.answer(gang, (index, failure) -> host.answerBarrier(attempt(index), failure));
        }
    }

    long dueAt(Invitation terms, boolean prepared) {
        if (!returned.isEmpty() || isThrottled() || (prepared && !isClaimed()) || hasNewArrivals(terms)) {
            return Long.MIN_VALUE;
        }
        if (ended.isEmpty()) {
            return patienceEndsAt(terms);
        }
        // The coordinator should hear at once of a place that it can fill, and of anything in a gang.
        boolean placeIsFree = waiting.isEmpty() && (running.isEmpty() || !terms.draining());
        if (placeIsFree || terms.gang() != null) {
            return Long.MIN_VALUE;
        }
        long due = patienceEndsAt(terms);
        for (Ended one : ended) {
            due = Math.min(due, one.dueAt());
        }
        return due;
    }

    private boolean hasNewArrivals(Invitation terms) {
        Offer.Claim claim = stored.claim();
        return terms.gang() != null && claim != null && calls.madeByAll(stored.tasks()) > claim.arrivals();
    }

    /** Adds this offer's next write, if it has one. {@code onFinished} runs when its last task has been reported. */
    Step draft(PendingTransaction draft, Invitation terms, boolean prepared, long wallMillis, Runnable onFinished) {
        Offer.Claim claim = stored.claim();
        if (!ended.isEmpty() || !returned.isEmpty()) {
            return report(draft, onFinished);
        }
        if (claim == null && prepared) {
            int port = terms.gang() != null && stored.tasks().contains(0) ? host.freePort() : 0;
            Offer claimed = stored.claimed(stored.tasks(), new Offer.Claim(wallMillis, port, 0));
            draft.add(write(claimed), now -> {
                onStored(claimed);
                claimedAt = now;
            });
            return Step.CLAIMS;
        }
        if (claim != null && hasNewArrivals(terms)) {
            Offer arrived = stored.claimed(
                    stored.tasks(), new Offer.Claim(claim.at(), claim.port(), calls.madeByAll(stored.tasks())));
            draft.add(write(arrived), now -> onStored(arrived));
        }
        return Step.NONE;
    }

    private Step report(PendingTransaction draft, Runnable onFinished) {
        List<Outcome> outcomes = new ArrayList<>();
        while (outcomes.size() < ended.size() && !draft.isFull()) {
            Outcome outcome = ended.get(outcomes.size()).outcome();
            draft.weigh(outcome.weight());
            outcomes.add(outcome);
            if (outcome.output() != null && outcome.output().pages() > 0) {
                draft.add(Reservations.release(
                        attempt(outcome.index()), outcome.output().bytes()));
            }
        }
        Report report = new Report(id(), version, stored.worker(), stored.tries(), outcomes, IndexSet.of(returned));
        IndexSet left = stored.tasks()
                .minus(report.returned())
                .minus(IndexSet.of(outcomes.stream().map(Outcome::index).toList()));
        draft.add(Op.create(Mailboxes.path(report), Codec.encode(report)), now -> {
            ended.subList(0, outcomes.size()).clear();
            unreportedBytes -=
                    outcomes.stream().mapToInt(OfferClaim::outputBytes).sum();
            returned.subList(0, report.returned().size()).clear();
        });
        if (left.isEmpty()) {
            draft.add(new Op.Delete(Mailboxes.path(id()), version), now -> onFinished.run());
            return Step.FINISHES;
        }
        Offer rest = stored.claimed(left, requireNonNull(stored.claim()));
        draft.add(write(rest), now -> onStored(rest));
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
