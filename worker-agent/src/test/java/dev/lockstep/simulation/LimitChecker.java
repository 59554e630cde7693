package dev.lockstep.simulation;

import static dev.lockstep.simulation.BrokenPromise.require;

import dev.lockstep.connection.MemorySession;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.Request;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.simulation.SimulatedHost.Process;
import dev.lockstep.store.LockTicket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Holds the processes that run to promise 6. Lowering a limit stops nothing, so the highest that was ever set applies. */
final class LimitChecker {
    private final MemorySession reader;
    private final StoredRuns runs;
    private final Function<PhaseContext, PhaseSpec> specs;
    private final Map<Long, Integer> widestParallel = new HashMap<>();
    private int largestPool;

    LimitChecker(MemorySession reader, StoredRuns runs, Function<PhaseContext, PhaseSpec> specs) {
        this.reader = reader;
        this.runs = runs;
        this.specs = specs;
    }

    void onPoolSize(int size) {
        largestPool = Math.max(largestPool, size);
    }

    void onAdjusted(Request.Adjust request) {
        widestParallel.merge(request.job(), request.settings().parallel(), Math::max);
    }

    void check(Process process, List<Process> alive) {
        Placement rules = specs.apply(process.phase).placement();
        WorkerInfo worker = process.worker;
        Resources left = alive.stream()
                .filter(other -> other.worker == worker)
                .reduce(
                        worker.resources(),
                        (rest, other) ->
                                rest.minus(specs.apply(other.phase).placement().resources(), 1),
                        (one, two) -> one);
        require(
                left.amounts().values().stream().allMatch(amount -> amount >= 0),
                6,
                () -> worker.name() + " is overfull: " + left);
        List<Process> onWorker =
                alive.stream().filter(other -> other.worker == worker).toList();
        require(
                onWorker.size() == 1
                        || onWorker.stream()
                                .noneMatch(other ->
                                        specs.apply(other.phase).placement().exclusive()),
                6,
                () -> process.id + " shares " + worker.name() + " with an exclusive task");
        List<Process> ofPhase = alive.stream()
                .filter(other -> other.id.phase().equals(process.id.phase()))
                .toList();
        require(
                ofPhase.size()
                        <= Math.max(
                                rules.parallel(),
                                widestParallel.getOrDefault(process.id.phase().job(), 0)),
                6,
                () -> process.id + " exceeds parallel");
        require(
                ofPhase.stream().filter(other -> other.worker == worker).count() <= rules.perWorker(),
                6,
                () -> process.id + " exceeds per_worker");
        require(
                worker.labels().entrySet().containsAll(rules.labels().entrySet()),
                6,
                () -> process.id + " ignores labels");
        List<String> roster =
                runs.open(process.id.phase()).orElseThrow().backlog().roster();
        require(
                roster.isEmpty() || roster.get(process.id.index()).equals(worker.name()),
                6,
                () -> process.id + " has left its worker");
        require(
                rules.pool() == null
                        || alive.stream()
                                        .filter(other -> specs.apply(other.phase)
                                                        .placement()
                                                        .pool()
                                                != null)
                                        .count()
                                <= largestPool,
                6,
                () -> process.id + " exceeds its pool");
        checkLock(process, alive, ofPhase);
    }

    private void checkLock(Process process, List<Process> alive, List<Process> ofPhase) {
        if (specs.apply(process.phase).placement().lock() != null) {
            require(
                    LockTicket.readAll(reader).get(0).phase().equals(Optional.of(process.id.phase())),
                    6,
                    () -> process.id + " runs without its lock");
            require(
                    alive.stream()
                            .allMatch(other -> ofPhase.contains(other)
                                    || specs.apply(other.phase).placement().lock() == null),
                    6,
                    () -> "two phases hold one lock");
        }
    }
}
