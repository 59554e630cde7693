package dev.lockstep.scheduler.placement;

import com.google.common.collect.Iterators;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.JobTable;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** Shares the free slots among the open phases. */
public final class Dispatch {
    /** Higher priority first; then whoever has the fewest slots; then whoever has waited longest. */
    private static final Comparator<Demand> FAIR = Comparator.<Demand>comparingInt(
                    demand -> demand.phase().rules().priority())
            .reversed()
            .thenComparingInt(Demand::slotsInUse)
            .thenComparing(Demand::phase, JobTable.LONGEST_WAITING);

    /** Bounds one decision's time, and with it an offer's grant. */
    private static final int PLACES_AT_ONCE = 256;

    private final DecisionContext at;
    private final LongPredicate trusted;
    private final BiConsumer<LiveJob, RuntimeException> onFault;
    private final Queue<Demand> queue = new PriorityQueue<>(FAIR);
    private final Set<Demand> served = new LinkedHashSet<>();
    private int places;

    /**
     * The offers of each phase that got places.
     *
     * @param cutShort whether there may be more to share out
     */
    public record Result(Map<OpenPhase, Step> offers, boolean cutShort) {}

    public Dispatch(DecisionContext at, LongPredicate trusted, BiConsumer<LiveJob, RuntimeException> onFault) {
        this.at = at;
        this.trusted = trusted;
        this.onFault = onFault;
    }

    public Result share() {
        JobTable jobs = at.state().jobs();
        List<OpenPhase> working = jobs.working().stream().filter(this::mayOffer).toList();
        if (working.isEmpty() && jobs.waiting().isEmpty()) {
            return new Result(Map.of(), false);
        }
        Capacity capacity = Capacity.now(at.state());
        if (capacity.exhausted()) {
            return new Result(Map.of(), false);
        }
        working.forEach(this::enqueue);
        // The waiting phases are in order already, so only the first of them need be in the queue.
        Iterator<OpenPhase> waiting = Iterators.filter(jobs.waiting().iterator(), this::mayOffer);
        Demand firstWaiting = enqueueNext(waiting);
        while (!queue.isEmpty() && !capacity.exhausted() && places < PLACES_AT_ONCE) {
            Demand demand = queue.remove();
            if (demand.equals(firstWaiting)) {
                firstWaiting = enqueueNext(waiting);
            }
            guarded(demand.phase(), () -> serve(demand, capacity));
        }
        Map<OpenPhase, Step> offers = new LinkedHashMap<>();
        served.forEach(demand ->
                guarded(demand.phase(), () -> offers.put(demand.phase(), Offers.of(demand, at.now()))));
        return new Result(offers, places >= PLACES_AT_ONCE);
    }

    /** A report that is still to be read may be the failure that halts the phase. */
    private boolean mayOffer(OpenPhase phase) {
        return phase.hasTasksToOffer()
                && phase.inFlight().nextReport().isEmpty()
                && trusted.test(phase.id().job());
    }

    private @Nullable Demand enqueueNext(Iterator<OpenPhase> phases) {
        Demand next = null;
        while (next == null && phases.hasNext()) {
            next = enqueue(phases.next());
        }
        return next;
    }

    private @Nullable Demand enqueue(OpenPhase phase) {
        try {
            Demand demand = new Demand(phase, at);
            queue.add(demand);
            return demand;
        } catch (RuntimeException e) {
            onFault.accept(phase.job(), e);
            return null;
        }
    }

    private void guarded(OpenPhase phase, Runnable work) {
        try {
            work.run();
        } catch (RuntimeException e) {
            onFault.accept(phase.job(), e);
        }
    }

    private void serve(Demand demand, Capacity capacity) {
        PhaseRun run = demand.phase().run();
        if (run.gang() != null) {
            if (placeGang(demand, capacity)) {
                served.add(demand);
                places += run.total();
            }
        } else if (demand.placeOne(capacity)) {
            served.add(demand);
            places++;
            queue.add(demand);
        }
    }

    /** All or nothing. A gang that would fit once others have finished reserves the places where it would. */
    private boolean placeGang(Demand demand, Capacity capacity) {
        if (new Demand(demand.phase(), at).placeAll(capacity.copy())) {
            return demand.placeAll(capacity);
        }
        if (demand.placeAll(Capacity.idle(demand.suitable().stream()
                .filter(worker -> !capacity.isReserved(worker))
                .toList()))) {
            demand.grants()
                    .forEach((grant, count) -> capacity.reserve(
                            grant.worker(), demand.phase().placement().resources(), count));
        }
        return false;
    }
}
