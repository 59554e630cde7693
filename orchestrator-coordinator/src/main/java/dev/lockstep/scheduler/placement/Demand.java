package dev.lockstep.scheduler.placement;

import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.Offer;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.Batch;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.flow.Deadlines;
import dev.lockstep.scheduler.flow.RetryPolicy;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.value.IndexSet;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How many more tasks an open phase could start now, what each one needs, and the places that it has got so far in one
 * decision. A place is room on a worker for one task at a time.
 */
final class Demand {
    /** With this many retries waiting, no further task is started, which bounds the job's record. */
    private static final int WAITING_RETRIES = 2_000;

    /** How far apart the tasks of an offer may be, so that the buckets of their results fit in one transaction. */
    private static final int SPAN = 8 * TaskResult.BUCKET_TASKS;

    private final OpenPhase phase;
    private final DecisionContext at;
    private final Placement rules;
    private final Deque<Ready> ready = new ArrayDeque<>();

    /** Those of {@code ready} whose preferred worker may still have room. */
    private final Deque<Ready> preferring = new ArrayDeque<>();

    private final Map<String, Integer> placesOn = new HashMap<>();
    private final Set<String> hostingLastChance = new HashSet<>();
    private final Map<Grant, Integer> grants = new LinkedHashMap<>();
    private @Nullable List<WorkerInfo> suitable;
    private int places;
    /** With {@code each_worker}, the places of {@code parallel} that tasks keep while they wait to run again. */
    private int heldPlaces;

    /** A batch whose tasks could start now, and how many places it has got. */
    private static final class Ready {
        final Batch batch;
        int places;

        Ready(Batch batch) {
            this.batch = batch;
        }
    }

    /** The worker on which places were granted, and the tasks that they are for. */
    record Grant(Batch batch, WorkerInfo worker) {}

    Demand(OpenPhase phase, DecisionContext at) {
        this.phase = phase;
        this.at = at;
        this.rules = phase.placement();
        List<Batch> batches = phase.run().backlog().batches();
        long retries =
                batches.stream().filter(batch -> !batch.tries().untried()).count();
        heldPlaces = phase.rules().eachWorker() ? (int) retries : 0;
        for (Batch batch : batches) {
            if (Deadlines.ofRetryDelay(phase, batch, at.now()) <= at.now()
                    && (retries < WAITING_RETRIES || !batch.tries().untried())) {
                Ready near = new Ready(batch.withTasks(
                        batch.tasks().minus(IndexSet.range(batch.tasks().first() + SPAN, Integer.MAX_VALUE))));
                ready.add(near);
                if (batch.prefers() != null) {
                    preferring.add(near);
                }
            }
        }
        for (Offer offer : phase.inFlight().offers()) {
            occupy(offer.id().registration(), offer.tries(), offer.places());
        }
    }

    OpenPhase phase() {
        return phase;
    }

    /** The places it has got in this decision. */
    Map<Grant, Integer> grants() {
        return grants;
    }

    List<WorkerInfo> suitable() {
        if (suitable == null) {
            suitable = at.workers().suiting(rules);
        }
        return suitable;
    }

    /** Takes one more place if there is one: for a task that prefers it, or else for the lowest that can use it. */
    boolean placeOne(Capacity capacity) {
        return placeOne(preferring, true, capacity) || placeOne(ready, false, capacity);
    }

    private boolean placeOne(Deque<Ready> queue, boolean onPreferred, Capacity capacity) {
        for (; !queue.isEmpty() && places < rules.parallel(); queue.remove()) {
            Ready next = queue.element();
            Batch batch = next.batch;
            boolean keepsPlace = heldPlaces > 0 && !batch.tries().untried();
            if (next.places == batch.tasks().size() || (!keepsPlace && places + heldPlaces >= rules.parallel())) {
                continue;
            }
            List<WorkerInfo> candidates = candidates(batch);
            Optional<WorkerInfo> best = candidates.stream()
                    .filter(worker -> !onPreferred || worker.name().equals(batch.prefers()))
                    .filter(worker -> capacity.fits(worker, rules.resources()))
                    .max(capacity.byRoom());
            if (best.isPresent()) {
                capacity.take(best.get().registration(), rules.resources(), 1);
                occupy(best.get().registration(), batch.tries(), 1);
                grants.merge(new Grant(batch, best.get()), 1, Integer::sum);
                next.places++;
                heldPlaces -= keepsPlace ? 1 : 0;
                return true;
            }
            if (!onPreferred) {
                reserveAmong(candidates, capacity);
            }
        }
        return false;
    }

    /** Takes a place for every task, as a gang must, and tells whether there were enough. */
    boolean placeAll(Capacity capacity) {
        return IntStream.range(0, phase.run().total()).allMatch(task -> placeOne(capacity));
    }

    /** Without this, tasks that need one slot would take each as it is freed, and larger ones would starve. */
    private void reserveAmong(List<WorkerInfo> candidates, Capacity capacity) {
        if (!rules.gang()
                && (rules.resources().slots() > 1
                        || (places == 0 && !rules.resources().equals(Resources.ONE_SLOT)))) {
            candidates.stream()
                    .filter(worker -> !capacity.isReserved(worker))
                    .max(capacity.byRoom())
                    .ifPresent(worker -> capacity.reserve(worker, rules.resources(), 1));
        }
    }

    private List<WorkerInfo> candidates(Batch batch) {
        Stream<WorkerInfo> workers = suitable().stream();
        if (batch.pinnedTo() != null) {
            workers = at
                    .workers()
                    .named(batch.pinnedTo())
                    .filter(worker -> at.workers().suits(worker, rules))
                    .stream();
        } else if (batch.failedOn() != null
                && suitable().size() > 1
                && at.now() < Deadlines.ofRetryDelay(phase, batch, at.now()) + RetryPolicy.AVOIDANCE.toMillis()) {
            workers = workers.filter(worker -> !worker.name().equals(batch.failedOn()));
        }
        // Two tasks that one more loss would fail never share a worker, since one of them may be what crashes it.
        boolean lastChance = !rules.gang() && RetryPolicy.isLastChance(batch.tries());
        return workers.filter(worker -> placesOn.getOrDefault(worker.registration(), 0) < rules.perWorker())
                .filter(worker -> !lastChance || !hostingLastChance.contains(worker.registration()))
                .toList();
    }

    private void occupy(String registration, AttemptCounts tries, int count) {
        places += count;
        placesOn.merge(registration, count, Integer::sum);
        if (RetryPolicy.isLastChance(tries)) {
            hostingLastChance.add(registration);
        }
    }
}
