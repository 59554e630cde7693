package dev.lockstep.scheduler.placement;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.definition.Resources;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.job.state.Batch;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.scheduler.flow.Deadlines;
import dev.lockstep.scheduler.state.ClusterState;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.LockQueues;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.scheduler.state.WorkerRegistry;
import dev.lockstep.value.Text;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Says in a sentence why an open phase is not moving, and fails a phase that has waited past its {@code wait_timeout}.
 */
public final class WaitReasons {
    /** Naming the holder to more would rewrite every waiting job each time that the lock passes on. */
    private static final int WAITERS_TOLD_OF_HOLDER = 10;

    private WaitReasons() {}

    /**
     * A reason to wait.
     *
     * @param blocked whether it counts against {@code wait_timeout}: it lacks suitable workers, a gate or a lock
     */
    private record Wait(String sentence, boolean blocked) {}

    /** A job that is no graph keeps the sentence in its own status. */
    public static Step next(OpenPhase phase, DecisionContext at) {
        LiveJob job = phase.job();
        Optional<Wait> wait = job.paused()
                ? Optional.empty()
                : Silences.describe(phase).flatMap(WaitReasons::notBlocked).or(() -> find(phase, at));
        String sentence = wait.map(Wait::sentence).orElse(null);
        long before = phase.run().times().blockedSince();
        long since = wait.filter(Wait::blocked)
                .map(blocked -> before == 0 || before > at.now() ? at.now() : before)
                .orElse(0L);
        PhaseRun run = phase.run().blockedSince(since).withWaitingFor(job.isGraph() ? sentence : null);
        Step step = job.isGraph() || job.paused()
                ? Step.NONE
                : job.save(job.record().waitingFor(sentence));
        boolean changed =
                !step.isNone() || !Objects.equals(run.waitingFor(), phase.run().waitingFor());
        // The phases of a graph take turns at its slots all the time, which is no news.
        if (sentence != null
                && changed
                && (since != 0
                        || !run.silences().isEmpty()
                        || job.open().working().isEmpty())) {
            step = step.plus(phase.note("waiting: " + sentence));
        }
        if (at.now() < Deadlines.ofWait(phase, since)) {
            return step.plus(phase.save(run));
        }
        String reason = "gave up after waiting "
                + Text.duration(requireNonNull(phase.placement().waitTimeout())) + ": " + sentence;
        return step.plus(phase.save(run.withHalt(new PhaseRun.Halt(PhaseRun.Stage.FAILED, reason, true))));
    }

    private static Optional<Wait> find(OpenPhase phase, DecisionContext at) {
        Placement rules = phase.placement();
        if (phase.run().halt() != null || phase.run().backlog().out() > 0) {
            return Optional.empty();
        }
        return switch (phase.run().stage()) {
            case AT_GATE -> blocked("gate " + rules.gate() + " is closed");
            case AT_LOCK -> forLock(phase.id(), requireNonNull(rules.lock()), at.state());
            case GATHERING ->
                shortage(rules, at.workers()).flatMap(WaitReasons::blocked).or(() -> forWorkers(rules, at.workers()));
            default -> forPlaces(phase, at);
        };
    }

    private static Optional<Wait> forLock(PhaseId phase, String lock, ClusterState state) {
        List<LockQueues.Ticket> ahead = state.locks().of(lock).stream()
                .takeWhile(ticket -> !phase.equals(ticket.phase()))
                .limit(WAITERS_TOLD_OF_HOLDER + 1)
                .toList();
        if (ahead.isEmpty()) {
            return Optional.empty();
        }
        if (ahead.size() > WAITERS_TOLD_OF_HOLDER) {
            return blocked(
                    "lock " + lock + " is held, and more than " + WAITERS_TOLD_OF_HOLDER + " are ahead in its queue");
        }
        String holder = Optional.ofNullable(ahead.get(0).phase())
                .flatMap(holding -> state.job(holding.job()))
                .map(job -> "job " + job.id())
                .orElse("a 'lockstep lock' command");
        return blocked("lock " + lock + " is held by " + holder
                + (ahead.size() == 1 ? "" : ", and others are ahead in its queue"));
    }

    private static Optional<Wait> forWorkers(Placement rules, WorkerRegistry workers) {
        int suitable = workers.suiting(rules).size();
        return blocked("needs " + Text.count(rules.minWorkers(), "worker") + "; "
                + (suitable < rules.minWorkers()
                        ? "only " + suitable + (suitable == 1 ? " matches" : " match")
                        : "not all have entered yet"));
    }

    private static Optional<Wait> forPlaces(OpenPhase phase, DecisionContext at) {
        List<Batch> batches = phase.run().backlog().batches();
        if (batches.isEmpty()) {
            return Optional.empty();
        }
        // With each_worker, tasks that must run again keep their places, so it is they who hold up the rest.
        Batch first = batches.stream()
                .filter(batch -> phase.rules().eachWorker() && !batch.tries().untried())
                .findFirst()
                .or(() -> batches.stream().min(Comparator.comparingLong(Batch::notBefore)))
                .orElseThrow();
        if (at.now() < Deadlines.ofRetryDelay(phase, first, at.now())) {
            return notBlocked("attempt " + first.tries().attempt() + " of task "
                    + first.tasks().first() + " starts after its retry delay, at "
                    + Instant.ofEpochSecond(first.notBefore() / 1000));
        }
        WorkerRegistry workers = at.workers();
        Placement rules = phase.placement();
        return batches.stream()
                .filter(batch -> rules.gang() || batch.equals(first))
                .flatMap(batch -> absence(batch, rules, workers).stream())
                .findFirst()
                .or(() -> shortage(rules, workers))
                .or(() -> rules.gang() ? gangShortage(phase, at) : Optional.empty())
                .flatMap(WaitReasons::blocked)
                .or(() -> forPool(phase, at.state()))
                .or(() -> unresponsive(rules, workers).flatMap(WaitReasons::notBlocked))
                .or(() -> forRoom(phase, first, at).flatMap(WaitReasons::notBlocked));
    }

    private static Optional<Wait> forPool(OpenPhase phase, ClusterState state) {
        String pool = phase.placement().pool();
        if (pool == null) {
            return Optional.empty();
        }
        Integer size = state.pools().get(pool);
        int needed = phase.placement().gang() ? phase.run().total() : 1;
        if (size == null) {
            return blocked("pool " + pool + " does not exist; make it with 'lockstep pool set " + Text.shellWord(pool)
                    + " N'");
        }
        if (size < needed) {
            return blocked("needs " + Text.count(needed, "place") + " in pool " + pool + ", whose size is " + size);
        }
        return Capacity.roomInPools(state).getOrDefault(pool, 0) < needed
                ? notBlocked("pool " + pool + " is full")
                : Optional.empty();
    }

    /** On a cluster that runs nothing, a task that could start is about to be offered, and so has no reason to wait. */
    private static Optional<String> forRoom(OpenPhase phase, Batch first, DecisionContext at) {
        Placement rules = phase.placement();
        if (at.now() < Deadlines.ofAvoidance(phase, first, at.now())
                && at.workers().suiting(rules).size() > 1) {
            return Optional.of("task " + first.tasks().first() + " waits a moment for another worker than "
                    + first.failedOn() + ", where it failed");
        }
        Optional<String> away = at.workers().suiting(rules).stream()
                .filter(worker -> at.workers().isUnresponsive(worker)
                        && (rules.gang() || worker.name().equals(first.pinnedTo())))
                .findFirst()
                .map(worker -> "worker " + worker.name() + " does not answer");
        if (away.isPresent() || at.state().jobs().working().isEmpty()) {
            return away;
        }
        if (rules.gang()) {
            return Optional.of(
                    "the gang needs " + Text.count(phase.run().total(), "place") + " at once; other tasks have some");
        }
        if (rules.exclusive()) {
            return Optional.of("it is exclusive, and waits for a worker to finish its other tasks");
        }
        return Optional.of(
                first.pinnedTo() == null
                        ? "all suitable workers are busy"
                        : "task " + first.tasks().first() + " needs worker " + first.pinnedTo() + ", which is busy");
    }

    private static Optional<String> unresponsive(Placement rules, WorkerRegistry workers) {
        List<WorkerInfo> suitable = workers.suiting(rules);
        return suitable.stream().allMatch(workers::isUnresponsive)
                ? suitable.stream().findFirst().map(worker -> "worker " + worker.name() + " does not answer")
                : Optional.empty();
    }

    private static Optional<String> absence(Batch batch, Placement rules, WorkerRegistry workers) {
        if (batch.pinnedTo() == null) {
            return Optional.empty();
        }
        String needs = "task " + batch.tasks().first() + " needs worker " + batch.pinnedTo() + ", which ";
        WorkerInfo worker = workers.named(batch.pinnedTo()).orElse(null);
        if (worker == null) {
            return Optional.of(needs + "is not registered");
        }
        if (workers.suits(worker, rules)) {
            return Optional.empty();
        }
        return Optional.of(needs
                + (workers.isDrained(worker)
                        ? "is drained"
                        : worker.trouble() != null
                                ? "takes no work: " + worker.trouble()
                                : "lacks the phase's labels or resources"));
    }

    /** Why no worker at all suits the phase, if none does. */
    private static Optional<String> shortage(Placement rules, WorkerRegistry workers) {
        if (workers.all().stream().anyMatch(worker -> workers.suits(worker, rules))) {
            return Optional.empty();
        }
        List<WorkerInfo> working = workers.all().stream()
                .filter(worker -> worker.resources().slots() > 0)
                .toList();
        List<WorkerInfo> labelled = working.stream()
                .filter(worker -> WorkerRegistry.hasLabels(worker, rules))
                .toList();
        if (labelled.isEmpty()) {
            return Optional.of(
                    working.isEmpty()
                            ? "needs a worker; none with slots is registered"
                            : "needs labels " + new TreeMap<>(rules.labels()) + "; no worker has them");
        }
        for (Map.Entry<String, Long> need : new TreeMap<>(rules.resources().amounts()).entrySet()) {
            long most = labelled.stream()
                    .mapToLong(worker -> worker.resources().amount(need.getKey()))
                    .max()
                    .orElseThrow();
            if (most < need.getValue()) {
                return Optional.of("needs %s=%s; the most on any %sworker is %s"
                        .formatted(
                                need.getKey(),
                                amount(need.getKey(), need.getValue()),
                                rules.labels().isEmpty() ? "" : "matching ",
                                amount(need.getKey(), most)));
            }
        }
        List<WorkerInfo> able = labelled.stream()
                .filter(worker -> worker.resources().covers(rules.resources()))
                .toList();
        if (able.isEmpty()) {
            return Optional.of("no single worker has all the resources that a task needs");
        }
        return Optional.of(able.stream()
                .filter(worker -> worker.trouble() != null)
                .findFirst()
                .map(worker -> "worker " + worker.name() + " takes no work: " + worker.trouble())
                .orElse("every suitable worker is drained"));
    }

    private static Optional<String> gangShortage(OpenPhase phase, DecisionContext at) {
        Demand trial = new Demand(phase, at);
        if (trial.placeAll(Capacity.idle(trial.suitable()))) {
            return Optional.empty();
        }
        int room = trial.grants().values().stream().mapToInt(Integer::intValue).sum();
        return Optional.of("the gang needs " + Text.count(phase.run().total(), "place")
                + " at once; there is room for only " + room);
    }

    private static String amount(String resource, long amount) {
        return resource.equals(Resources.MEMORY) ? Text.size(amount) : Long.toString(amount);
    }

    private static Optional<Wait> blocked(String sentence) {
        return Optional.of(new Wait(sentence, true));
    }

    private static Optional<Wait> notBlocked(String sentence) {
        return Optional.of(new Wait(sentence, false));
    }
}
