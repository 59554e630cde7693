package dev.lockstep.scheduler.flow;

import com.google.common.collect.Maps;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Placement;
import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.Gang;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.state.Backlog;
import dev.lockstep.job.state.JobRecord;
import dev.lockstep.job.state.JobRecord.Cursor;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.scheduler.state.Change;
import dev.lockstep.scheduler.state.EndedRuns;
import dev.lockstep.scheduler.state.PhaseRules;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Works out what a phase starts with: how many tasks it has, which outputs it reads, and whether it can run at all. */
final class PhaseOpening {
    private PhaseOpening() {}

    /** Opens the phase at the job's cursor. For a user's retry, {@code earlier} is the run that it adds to. */
    static Step open(JobRecord job, JobSpec jobSpec, EndedRuns ended, @Nullable PhaseRun earlier, long now) {
        Cursor cursor = job.cursor().opened();
        PhaseSpec spec = jobSpec.phases().get(cursor.position());
        PhaseId id = new PhaseId(job.number(), cursor.openings());
        Map<String, PhaseRun> sources = sources(spec, ended, earlier);
        PhaseRun itemSource = spec.fanOut() instanceof FanOut.ItemsFrom from ? sources.get(from.phase()) : null;
        long tasks = earlier == null ? countTasks(spec, itemSource) : earlier.total();
        PhaseContext context = new PhaseContext(
                job.header(),
                id,
                earlier == null ? new RunId(id.job(), id.opening()) : earlier.runId(),
                spec.name(),
                cursor.round(),
                tasks > Limits.TASKS ? 0 : (int) tasks,
                new TreeMap<>(Maps.transformValues(sources, PhaseRun::runId)),
                job.abort() == null ? "running" : job.abort().endState().name().toLowerCase(Locale.ROOT),
                null);
        Backlog backlog = earlier == null
                ? Backlog.startingAt(cursor.firstAttemptOf(spec.name()))
                : earlier.backlog().restartAt(earlier.backlog().topAttempt() + 1);
        PhaseRun run = new PhaseRun(
                context,
                tasks == 0 && !spec.onEachWorker() ? Stage.RELEASED : Stage.AT_GATE,
                backlog,
                earlier == null ? TaskCounts.ZERO : earlier.counts().successesOnly(),
                tooMany(spec.placement(), tasks)
                        .or(() -> maskedItems(itemSource))
                        .orElse(null),
                spec.placement().gang() ? Gang.forming(AttemptCounts.first(backlog.firstAttempt()), 0) : null,
                new PhaseRun.Times(now, now, 0, 0),
                null);
        boolean uncounted = spec.onEachWorker() && tasks == 0;
        return Step.of(
                new Change.StartPhase(run, PhaseRules.of(jobSpec, spec)),
                new Change.SaveJob(job.withCursor(cursor).waitingFor(null)),
                new Change.Note(
                        context.subject(),
                        "opened: " + (uncounted ? "a task on each worker" : Text.count(run.unsettled(), "task"))));
    }

    private static long countTasks(PhaseSpec spec, @Nullable PhaseRun itemSource) {
        return itemSource == null
                ? spec.knownTasks().orElse(0)
                : (long) itemSource.counts().output().items() * spec.matrix().size();
    }

    static Optional<Halt> tooMany(Placement placement, long tasks) {
        int limit = placement.gang() ? Limits.GANG_MEMBERS : Limits.TASKS;
        return tasks <= limit
                ? Optional.empty()
                : refusal("it has " + Text.count(tasks, "task") + "; the limit is " + Text.count(limit, "task"));
    }

    private static Optional<Halt> maskedItems(@Nullable PhaseRun source) {
        return source == null || !source.counts().output().masked()
                ? Optional.empty()
                : refusal("a secret was masked in the output of " + source.phase()
                        + ", so its lines are not the items that were meant; keep secrets' values out of that output");
    }

    private static Optional<Halt> refusal(String reason) {
        return Optional.of(new Halt(Stage.FAILED, reason, false));
    }

    /** The latest run of each phase whose output this one reads. In a loop that may be its own last round. */
    private static Map<String, PhaseRun> sources(PhaseSpec spec, EndedRuns ended, @Nullable PhaseRun earlier) {
        Set<String> names = new HashSet<>(spec.inputs());
        if (spec.fanOut() instanceof FanOut.ItemsFrom source) {
            names.add(source.phase());
        }
        Map<String, PhaseRun> sources = new HashMap<>();
        for (String name : names) {
            ended.of(name).stream()
                    .filter(run -> earlier == null || !run.runId().equals(earlier.runId()))
                    .forEach(run -> sources.put(name, run));
        }
        return sources;
    }
}
