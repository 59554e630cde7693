package dev.lockstep.agent;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.AttemptId;
import dev.lockstep.job.Gang;
import dev.lockstep.job.IndexSet;
import dev.lockstep.job.Invitation;
import dev.lockstep.job.Offer;
import dev.lockstep.job.OfferId;
import dev.lockstep.job.Outcome;
import dev.lockstep.job.Output;
import dev.lockstep.job.Report;
import dev.lockstep.job.RunId;
import dev.lockstep.store.Codec;
import dev.lockstep.store.Desks;
import dev.lockstep.store.Op;
import dev.lockstep.store.Results;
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
final class Claim {
    /** An outcome waits until its task began this long ago, so that short tasks share a write and long ones do not wait. */
    private static final long GATHER_MILLIS = 250;

    private final Host host;
    private final Deque<Integer> waiting = new ArrayDeque<>();
    /** When each running task was launched. */
    private final Map<Integer, Long> running = new LinkedHashMap<>();

    private final Set<Integer> stopping = new HashSet<>();
    private final Deque<Upload> uploads = new ArrayDeque<>();
    private final List<Ended> ended = new ArrayList<>();
    private final List<Integer> returned = new ArrayList<>();
    private final BarrierCalls calls = new BarrierCalls();
    private Offer stored;
    private int version;
    private long claimedAt;

    /** What a draft does with the offer. */
    enum Step {
        NONE,
        CLAIMS,
        REPORTS,
        FINISHES
    }

    private record Ended(Outcome outcome, long dueAt) {}

    /** A large output, which is stored a page at a time before its outcome. */
    private record Upload(Deque<Op> pages, Outcome outcome) {}

    Claim(Offer offer, Host host) {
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
                && gang.tries().equals(stored.tries());
    }

    boolean hasWaitedTooLong(Invitation terms, long now) {
        return now >= patienceEndsAt(terms);
    }

    private long patienceEndsAt(Invitation terms) {
        return isClaimed() && terms.gang() == null && !waiting.isEmpty() && occupied() > 0
                ? claimedAt + Offer.PATIENCE.toMillis()
                : Long.MAX_VALUE;
    }

    boolean runs(AttemptId attempt) {
        return attempt.attempt() == stored.tries().attempt() && running.containsKey(attempt.index());
    }

    int running() {
        return running.size();
    }

    private int occupied() {
        return running.size() + uploads.size();
    }

    void launch(Invitation terms, long now) {
        Gang gang = terms.gang();
        while (isClaimed() && occupied() < stored.grant() && !waiting.isEmpty()) {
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

    void onEnded(Outcome outcome, RunId run) {
        long launchedAt = requireNonNull(running.remove(outcome.index()));
        calls.onEnded(outcome.index());
        Output output = outcome.output();
        if (output != null && output.bytes() > Results.INLINE_OUTPUT_BYTES) {
            List<Op> pages = Results.outputPages(run, outcome.task(), output.content());
            Outcome paged = outcome.withOutput(output.storedAs(pages.size()));
            uploads.add(new Upload(new ArrayDeque<>(pages), paged));
        } else {
            ended.add(new Ended(outcome, outcome.failure() == null ? launchedAt + GATHER_MILLIS : Long.MIN_VALUE));
        }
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
        if (!returned.isEmpty() || !uploads.isEmpty() || (prepared && !isClaimed()) || hasNewArrivals(terms)) {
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
    Step draft(Draft draft, Invitation terms, boolean prepared, long wallMillis, Runnable onFinished) {
        Offer.Claim claim = stored.claim();
        if (!ended.isEmpty() || !returned.isEmpty()) {
            return report(draft, onFinished);
        }
        if (claim == null && prepared) {
            int port = terms.gang() != null && stored.tasks().contains(0) ? host.freePort() : 0;
            Offer claimed = stored.with(stored.tasks(), new Offer.Claim(wallMillis, port, 0));
            draft.add(write(claimed), now -> {
                onStored(claimed);
                claimedAt = now;
            });
            return Step.CLAIMS;
        }
        if (!uploads.isEmpty()) {
            uploadPage(draft);
        } else if (claim != null && hasNewArrivals(terms)) {
            Offer arrived = stored.with(
                    stored.tasks(), new Offer.Claim(claim.at(), claim.port(), calls.madeByAll(stored.tasks())));
            draft.add(write(arrived), now -> onStored(arrived));
        }
        return Step.NONE;
    }

    private void uploadPage(Draft draft) {
        Upload upload = uploads.element();
        draft.weigh(Integer.MAX_VALUE / 2);
        draft.add(upload.pages().element(), now -> {
            upload.pages().remove();
            if (upload.pages().isEmpty()) {
                ended.add(new Ended(uploads.remove().outcome(), Long.MIN_VALUE));
            }
        });
    }

    private Step report(Draft draft, Runnable onFinished) {
        List<Outcome> outcomes = new ArrayList<>();
        while (outcomes.size() < ended.size() && !draft.isFull()) {
            Outcome outcome = ended.get(outcomes.size()).outcome();
            draft.weigh(outcome.weight());
            outcomes.add(outcome);
        }
        Report report = new Report(id(), version, stored.worker(), stored.tries(), outcomes, IndexSet.of(returned));
        IndexSet left = stored.tasks()
                .minus(report.returned())
                .minus(IndexSet.of(outcomes.stream().map(Outcome::index).toList()));
        draft.add(Op.create(Desks.path(report), Codec.encode(report)), now -> {
            ended.subList(0, outcomes.size()).clear();
            returned.subList(0, report.returned().size()).clear();
        });
        if (left.isEmpty()) {
            draft.add(new Op.Delete(Desks.path(id()), version), now -> onFinished.run());
            return Step.FINISHES;
        }
        Offer rest = stored.with(left, requireNonNull(stored.claim()));
        draft.add(write(rest), now -> onStored(rest));
        return Step.REPORTS;
    }

    private Op write(Offer offer) {
        return new Op.Update(Desks.path(id()), Codec.encode(offer), version);
    }

    private void onStored(Offer offer) {
        stored = offer;
        version++;
    }

    private AttemptId attempt(int index) {
        return new AttemptId(id().phase(), index, stored.tries().attempt());
    }
}
