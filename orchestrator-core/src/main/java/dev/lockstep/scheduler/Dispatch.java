package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.Backlog;
import dev.lockstep.job.Batch;
import dev.lockstep.job.IndexSet;
import dev.lockstep.job.JobState;
import dev.lockstep.job.Offer;
import dev.lockstep.job.OfferId;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Placement;
import dev.lockstep.job.WorkerInfo;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/** Shares the free slots among the open phases, and turns each share into offers. */
final class Dispatch {
    /** Higher priority first; then whoever has the fewest slots; then whoever has waited longest. */
    private static final Comparator<Demand> FAIR = Comparator.<Demand>comparingInt(
                    demand -> demand.job().spec().priority())
            .reversed()
            .thenComparingInt(Demand::slotsInUse)
            .thenComparingLong(demand -> demand.job().phase().times().servedAt())
            .thenComparingLong(demand -> demand.job().record().number());

    /** Bounds one decision's time, and with it an offer's grant. */
    private static final int PLACES_AT_ONCE = 256;

    private static final int TASKS_PER_OFFER = 2_048;

    private Dispatch() {}

    static void offer(Plan plan) {
        // A full plan may have left reports unread, and one of those may be the failure that halts a phase.
        List<Job> wanting = plan.full()
                ? List.of()
                : plan.state().liveJobs().stream().filter(Dispatch::wantsPlaces).toList();
        if (wanting.isEmpty()) {
            return;
        }
        Capacity capacity = Capacity.now(plan.state());
        if (capacity.exhausted()) {
            return;
        }
        Queue<Demand> queue = new PriorityQueue<>(FAIR);
        wanting.forEach(job -> queue.add(new Demand(job, plan)));
        Set<Demand> served = new LinkedHashSet<>();
        int places = 0;
        while (!queue.isEmpty() && !capacity.exhausted() && places < PLACES_AT_ONCE) {
            Demand demand = queue.remove();
            if (demand.job().phase().gang() != null) {
                if (placeGang(demand, capacity, plan)) {
                    served.add(demand);
                    places += demand.job().phase().total();
                }
            } else if (demand.placeOne(capacity)) {
                served.add(demand);
                places++;
                queue.add(demand);
            }
        }
        if (places >= PLACES_AT_ONCE) {
            plan.wakeAt(plan.now());
        }
        served.stream().takeWhile(demand -> !plan.full()).forEachOrdered(demand -> makeOffers(demand, plan));
    }

    private static boolean wantsPlaces(Job job) {
        return job.hasOpenPhase()
                && !job.paused()
                && job.phase().halt() == null
                && !job.phase().backlog().batches().isEmpty();
    }

    /** All or nothing. A gang that would fit once others have finished reserves the places where it would. */
    private static boolean placeGang(Demand demand, Capacity capacity, Plan plan) {
        Job job = demand.job();
        if (new Demand(job, plan).placeAll(capacity.copy())) {
            return demand.placeAll(capacity);
        }
        if (demand.placeAll(Capacity.idle(demand.suitable().stream()
                .filter(worker -> !capacity.isReserved(worker))
                .toList()))) {
            demand.grants()
                    .forEach((grant, count) -> capacity.reserve(
                            grant.worker(), job.phaseSpec().placement().resources(), count));
        }
        return false;
    }

    private static void makeOffers(Demand demand, Plan plan) {
        Job job = demand.job();
        PhaseRun phase = job.phase();
        Backlog backlog = phase.backlog();
        Map<Batch, IndexSet> left = new HashMap<>();
        Map<Batch, Integer> placesFor = new HashMap<>();
        demand.grants().forEach((grant, places) -> placesFor.merge(grant.batch(), places, Integer::sum));
        for (Map.Entry<Demand.Grant, Integer> entry : demand.grants().entrySet()) {
            Batch batch = entry.getKey().batch();
            WorkerInfo worker = entry.getKey().worker();
            int places = entry.getValue();
            int depth = depth(demand, batch, requireNonNull(placesFor.get(batch)));
            IndexSet remaining = left.getOrDefault(batch, batch.tasks());
            IndexSet tasks = remaining.lowest(Math.max(places, Math.min(places * depth, TASKS_PER_OFFER)));
            left.put(batch, remaining.minus(tasks));
            OfferId id = new OfferId(worker.registration(), phase.id(), backlog.offers());
            plan.add(new Change.MakeOffer(new Offer(id, worker.name(), tasks, batch.tries(), places, null, false)));
            backlog = backlog.offer(batch.with(tasks));
        }
        plan.save(
                job,
                job.record().with(JobState.RUNNING).with(phase.with(backlog).servedAt(plan.now())));
    }

    /**
     * How many tasks to offer per place: enough for most of a worker's patience, so that short tasks share their round
     * trips, but never more than half of a place's fair share of what is left, so that all places finish together.
     * Tasks that must not be lost unstarted go one per place.
     */
    private static int depth(Demand demand, Batch batch, int placesGranted) {
        Job job = demand.job();
        double meanMillis = job.phase().tally().meanMillis();
        Placement rules = job.phaseSpec().placement();
        if (meanMillis == 0
                || rules.gang()
                || job.phaseSpec().failure().atMostOnce()
                || batch.tries().losses() > 0) {
            return 1;
        }
        int slots = demand.suitable().stream()
                .mapToInt(worker -> worker.resources().slots())
                .sum();
        int places = Math.max(
                placesGranted,
                Math.min(rules.parallel(), slots / rules.resources().slots()));
        return Math.max(
                1,
                Math.min(
                        (int) (0.9 * Offer.PATIENCE.toMillis() / meanMillis),
                        batch.tasks().size() / (2 * places)));
    }
}
