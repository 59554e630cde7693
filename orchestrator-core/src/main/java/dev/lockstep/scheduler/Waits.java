package dev.lockstep.scheduler;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.Batch;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.Placement;
import dev.lockstep.job.Resources;
import dev.lockstep.job.Text;
import dev.lockstep.job.WorkerInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Says in a sentence why a job is not moving, and fails a phase that has waited past its {@code wait_timeout}. */
final class Waits {
    private Waits() {}

    /**
     * A reason to wait.
     *
     * @param blocked whether it counts against {@code wait_timeout}: it lacks suitable workers, a gate or a lock
     */
    private record Wait(String sentence, boolean blocked) {}

    static void explain(Job job, Plan plan) {
        if (plan.full()) {
            return;
        }
        Optional<Wait> wait = find(job, plan);
        String sentence = wait.map(Wait::sentence).orElse(null);
        if (sentence != null && !sentence.equals(job.record().status().waitingFor())) {
            plan.note(job.hasOpenPhase() ? job.subject() : job.id(), "waiting: " + sentence);
        }
        plan.save(job, job.record().waitingFor(sentence));
        if (!job.hasOpenPhase()) {
            return;
        }
        PhaseRun phase = job.phase();
        long before = phase.times().blockedSince();
        long since = wait.filter(Wait::blocked)
                .map(blocked -> before == 0 ? plan.now() : before)
                .orElse(0L);
        plan.save(job, phase.blockedSince(since));
        Duration timeout = job.phaseSpec().placement().waitTimeout();
        if (since != 0 && timeout != null && plan.reached(since + timeout.toMillis())) {
            String reason = "gave up after waiting " + Text.duration(timeout) + ": " + sentence;
            plan.save(job, job.phase().with(new PhaseRun.Halt(PhaseRun.Stage.FAILED, reason, true)));
            plan.wakeAt(plan.now());
        }
    }

    private static Optional<Wait> find(Job job, Plan plan) {
        if (job.paused()) {
            boolean between = !job.hasOpenPhase()
                    && job.record().cursor().position() < job.spec().phases().size();
            String where = between ? " before phase " + job.phaseSpec().name() : "";
            return patient("paused" + where + "; continue with: lockstep resume " + Text.shellWord(job.id()));
        }
        if (!job.hasOpenPhase()) {
            return Timetable.runAhead(job.record(), plan.state())
                    .flatMap(ahead -> patient("queued behind " + ahead.id()));
        }
        PhaseRun phase = job.phase();
        Placement rules = job.phaseSpec().placement();
        if (phase.halt() != null || phase.backlog().out() > 0) {
            return Optional.empty();
        }
        return switch (phase.stage()) {
            case AT_GATE -> blocked("gate " + rules.gate() + " is closed");
            case AT_LOCK -> forLock(phase, requireNonNull(rules.lock()), plan.state());
            case GATHERING ->
                shortage(rules, plan.state().roll()).flatMap(Waits::blocked).or(() -> forWorkers(job, plan.state()));
            default -> forPlaces(job, plan);
        };
    }

    private static Optional<Wait> forLock(PhaseRun phase, String lock, ClusterState state) {
        List<ClusterState.Ticket> ahead = state.tickets().stream()
                .filter(ticket -> ticket.lock().equals(lock))
                .takeWhile(ticket -> !phase.id().equals(ticket.phase()))
                .toList();
        if (ahead.isEmpty()) {
            return Optional.empty();
        }
        String holder = Optional.ofNullable(ahead.get(0).phase())
                .flatMap(holding -> state.job(holding.job()))
                .map(job -> "job " + job.id())
                .orElse("a 'lockstep lock' command");
        return blocked("lock " + lock + " is held by " + holder
                + (ahead.size() == 1 ? "" : ", and others are ahead in its queue"));
    }

    private static Optional<Wait> forWorkers(Job job, ClusterState state) {
        Placement rules = job.phaseSpec().placement();
        int suitable = state.roll().suiting(rules).size();
        return blocked("needs " + Text.count(rules.minWorkers(), "worker") + "; "
                + (suitable < rules.minWorkers()
                        ? "only " + suitable + (suitable == 1 ? " matches" : " match")
                        : "not all have entered yet"));
    }

    private static Optional<Wait> forPlaces(Job job, Plan plan) {
        List<Batch> batches = job.phase().backlog().batches();
        if (batches.isEmpty()) {
            return Optional.empty();
        }
        // With each_worker, tasks that must run again keep their places, so it is they who hold up the rest.
        Batch first = batches.stream()
                .filter(batch ->
                        job.phaseSpec().onEachWorker() && !batch.tries().untried())
                .findFirst()
                .or(() -> batches.stream().min(Comparator.comparingLong(Batch::notBefore)))
                .orElseThrow();
        if (!plan.reached(first.notBefore())) {
            return patient("attempt " + first.tries().attempt() + " of task "
                    + first.tasks().first() + " starts after its retry delay, at "
                    + Instant.ofEpochSecond(first.notBefore() / 1000));
        }
        Roll roll = plan.state().roll();
        Placement rules = job.phaseSpec().placement();
        return batches.stream()
                .filter(batch -> rules.gang() || batch.equals(first))
                .flatMap(batch -> absence(batch, rules, roll).stream())
                .findFirst()
                .or(() -> shortage(rules, roll))
                .or(() -> rules.gang() ? gangShortage(job, plan) : Optional.empty())
                .flatMap(Waits::blocked)
                .or(() -> silence(rules, roll).flatMap(Waits::patient))
                .or(() -> patient(
                        rules.gang()
                                ? "the gang needs " + Text.count(job.phase().total(), "place")
                                        + " at once; other tasks have some"
                                : "all suitable workers are busy"));
    }

    private static Optional<String> silence(Placement rules, Roll roll) {
        List<WorkerInfo> suitable = roll.suiting(rules);
        return suitable.stream().allMatch(roll::isSilent)
                ? suitable.stream().findFirst().map(worker -> "worker " + worker.name() + " does not answer")
                : Optional.empty();
    }

    private static Optional<String> absence(Batch batch, Placement rules, Roll roll) {
        if (batch.pinnedTo() == null) {
            return Optional.empty();
        }
        String needs = "task " + batch.tasks().first() + " needs worker " + batch.pinnedTo() + ", which ";
        WorkerInfo worker = roll.named(batch.pinnedTo()).orElse(null);
        if (worker == null) {
            return Optional.of(needs + "is not registered");
        }
        if (roll.suits(worker, rules)) {
            return Optional.empty();
        }
        return Optional.of(needs
                + (roll.isDrained(worker)
                        ? "is drained"
                        : worker.trouble() != null
                                ? "takes no work: " + worker.trouble()
                                : "lacks the phase's labels or resources"));
    }

    /** Why no worker at all suits the phase, if none does. */
    private static Optional<String> shortage(Placement rules, Roll roll) {
        if (roll.workers().stream().anyMatch(worker -> roll.suits(worker, rules))) {
            return Optional.empty();
        }
        List<WorkerInfo> working = roll.workers().stream()
                .filter(worker -> worker.resources().slots() > 0)
                .toList();
        List<WorkerInfo> labelled =
                working.stream().filter(worker -> Roll.hasLabels(worker, rules)).toList();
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

    private static Optional<String> gangShortage(Job job, Plan plan) {
        Demand trial = new Demand(job, plan);
        if (trial.placeAll(Capacity.idle(trial.suitable()))) {
            return Optional.empty();
        }
        int room = trial.grants().values().stream().mapToInt(Integer::intValue).sum();
        return Optional.of("the gang needs " + Text.count(job.phase().total(), "place")
                + " at once; there is room for only " + room);
    }

    private static String amount(String resource, long amount) {
        return resource.equals(Resources.MEMORY) ? Text.size(amount) : Long.toString(amount);
    }

    private static Optional<Wait> blocked(String sentence) {
        return Optional.of(new Wait(sentence, true));
    }

    private static Optional<Wait> patient(String sentence) {
        return Optional.of(new Wait(sentence, false));
    }
}
