package dev.lockstep.scheduler;

import dev.lockstep.job.Backlog;
import dev.lockstep.job.FanOut;
import dev.lockstep.job.Gang;
import dev.lockstep.job.JobRecord;
import dev.lockstep.job.Limits;
import dev.lockstep.job.PhaseContext;
import dev.lockstep.job.PhaseId;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.PhaseRun.Halt;
import dev.lockstep.job.PhaseRun.Stage;
import dev.lockstep.job.PhaseSpec;
import dev.lockstep.job.Placement;
import dev.lockstep.job.RunId;
import dev.lockstep.job.Tally;
import dev.lockstep.job.Text;
import dev.lockstep.job.Tries;
import dev.lockstep.job.WorkerInfo;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Opens a phase, takes it through its gate, its lock and the gathering of its workers, and closes it. */
final class PhaseFlow {
    private PhaseFlow() {}

    /** Opens the phase at the cursor. For a user's retry, {@code earlier} is the run that it adds to. */
    static void open(Job job, @Nullable PhaseRun earlier, Plan plan) {
        PhaseSpec spec = job.phaseSpec();
        JobRecord record = job.record().with(job.record().cursor().opened());
        PhaseId id = new PhaseId(record.number(), record.cursor().openings());
        long tasks = earlier == null ? countTasks(job, spec) : earlier.total();
        PhaseContext context = new PhaseContext(
                record.header(),
                id,
                earlier == null ? new RunId(id.job(), id.opening()) : earlier.run(),
                spec.name(),
                record.cursor().round(),
                tasks > Limits.TASKS ? 0 : (int) tasks,
                sources(job, spec, earlier),
                record.setback() == null
                        ? "running"
                        : record.setback().endState().name().toLowerCase(Locale.ROOT));
        Backlog backlog = earlier == null
                ? Backlog.startingAt(record.cursor().firstAttempts().getOrDefault(spec.name(), 1))
                : earlier.backlog().restartAt(earlier.backlog().topAttempt() + 1);
        PhaseRun phase = new PhaseRun(
                context,
                tasks == 0 && !spec.onEachWorker() ? Stage.RELEASED : Stage.AT_GATE,
                backlog,
                earlier == null ? Tally.ZERO : earlier.tally().successesOnly(),
                refusal(spec, tasks),
                spec.placement().gang() ? Gang.forming(Tries.first(backlog.firstAttempt()), 0) : null,
                new PhaseRun.Times(plan.now(), plan.now(), 0, 0));
        plan.add(new Change.OpenPhase(phase));
        plan.save(job, record.with(phase).waitingFor(null));
        boolean uncounted = spec.onEachWorker() && tasks == 0;
        plan.note(
                job.subject(),
                "opened: " + (uncounted ? "a task on each worker" : Text.count(phase.unsettled(), "task")));
    }

    private static long countTasks(Job job, PhaseSpec spec) {
        if (spec.fanOut() instanceof FanOut.ItemsFrom source) {
            return job.latest(source.phase())
                            .map(run -> run.tally().yield().items())
                            .orElse(0)
                    * (long) spec.matrix().size();
        }
        return spec.knownTasks().orElse(0);
    }

    private static @Nullable Halt refusal(PhaseSpec spec, long tasks) {
        int limit = spec.placement().gang() ? Limits.GANG_MEMBERS : Limits.TASKS;
        return tasks <= limit
                ? null
                : new Halt(
                        Stage.FAILED,
                        "it has " + Text.count(tasks, "task") + "; the limit is " + Text.count(limit, "task"),
                        false);
    }

    private static Map<String, RunId> sources(Job job, PhaseSpec spec, @Nullable PhaseRun earlier) {
        Set<String> names = new HashSet<>(spec.inputs());
        if (spec.fanOut() instanceof FanOut.ItemsFrom source) {
            names.add(source.phase());
        }
        Map<String, RunId> sources = new TreeMap<>();
        for (PhaseRun run : job.ended()) {
            if (names.contains(run.phase()) && (earlier == null || !run.run().equals(earlier.run()))) {
                sources.put(run.phase(), run.run());
            }
        }
        return sources;
    }

    /** Takes the open phase as far as it can go, and returns it if it has closed. */
    static Optional<PhaseRun> advance(Job job, Plan plan) {
        if (job.phase().halt() == null && !job.paused()) {
            passGate(job, plan);
            passLock(job, plan);
            release(job, plan);
        }
        if (job.phase().gang() != null) {
            Gangs.advance(job, plan);
        }
        if (job.phase().halt() == null && job.phase().stage() == Stage.RELEASED) {
            Queueing.refill(job, plan);
        }
        return mayClose(job.phase(), plan.state()) ? Optional.of(close(job, plan)) : Optional.empty();
    }

    private static void passGate(Job job, Plan plan) {
        Placement rules = job.phaseSpec().placement();
        PhaseRun phase = job.phase();
        if (phase.stage() == Stage.AT_GATE
                && (rules.gate() == null || !plan.state().isClosed(rules.gate()))) {
            if (rules.lock() != null) {
                plan.add(new Change.QueueForLock(
                        rules.lock(), phase.id(), "phase " + phase.phase() + " of job " + job.id()));
            }
            plan.save(job, phase.with(Stage.AT_LOCK).blockedSince(0));
        }
    }

    private static void passLock(Job job, Plan plan) {
        String lock = job.phaseSpec().placement().lock();
        PhaseRun phase = job.phase();
        if (phase.stage() != Stage.AT_LOCK) {
            return;
        }
        if (lock != null) {
            Optional<PhaseId> holder = plan.state().tickets().stream()
                    .filter(ticket -> ticket.lock().equals(lock))
                    .findFirst()
                    .map(ClusterState.Ticket::phase);
            if (!holder.equals(Optional.of(phase.id()))) {
                return;
            }
            plan.note(job.subject(), "holds lock " + lock);
        }
        plan.save(job, phase.with(Stage.GATHERING).blockedSince(0));
    }

    private static void release(Job job, Plan plan) {
        PhaseSpec spec = job.phaseSpec();
        PhaseRun phase = job.phase();
        if (phase.stage() != Stage.GATHERING) {
            return;
        }
        int needed = spec.placement().minWorkers();
        if (needed > 1) {
            List<String> entered = entered(job, plan.state());
            if (entered.size() < needed) {
                return;
            }
            plan.add(new Change.RequireMembers(phase.id(), entered.subList(0, needed)));
            plan.note(job.subject(), "released: " + Text.count(entered.size(), "worker") + " inside");
        }
        if (spec.onEachWorker() && phase.total() == 0) {
            List<String> roster = plan.state().roll().suiting(spec.placement()).stream()
                    .map(WorkerInfo::name)
                    .toList();
            if (roster.isEmpty()) {
                return;
            }
            Halt refusal = refusal(spec, roster.size());
            phase = refusal == null ? phase.withRoster(roster) : phase.with(refusal);
        }
        plan.save(job, phase.with(Stage.RELEASED).blockedSince(0));
    }

    /** The registrations inside the open phase's barrier that could run its tasks. */
    static List<String> entered(Job job, ClusterState state) {
        Set<String> members = state.traffic(job.phase().id()).members();
        return state.roll().suiting(job.phaseSpec().placement()).stream()
                .map(WorkerInfo::registration)
                .filter(members::contains)
                .toList();
    }

    /** An empty barrier is not enough, since it may mean that everyone died: no task may be out, or left to run. */
    private static boolean mayClose(PhaseRun phase, ClusterState state) {
        boolean nothingToRun = phase.halt() != null || (phase.stage() == Stage.RELEASED && phase.unsettled() == 0);
        return nothingToRun
                && phase.backlog().out() == 0
                && state.traffic(phase.id()).members().isEmpty();
    }

    private static PhaseRun close(Job job, Plan plan) {
        PhaseRun phase = job.phase();
        // Tasks that were left to finish may have added to the failures.
        if (phase.halt() == null || !phase.halt().stopsTasks()) {
            phase = Failures.excess(phase, job.phaseSpec().failure())
                    .map(phase::with)
                    .orElse(phase);
        }
        Halt halt = phase.halt();
        if (halt != null && phase.gang() != null) {
            phase = phase.with(phase.tally().withoutSuccesses());
        }
        phase = phase.endedAs(halt == null ? Stage.SUCCEEDED : halt.endsAs(), plan.now());
        plan.add(new Change.ClosePhase(phase));
        return phase;
    }
}
