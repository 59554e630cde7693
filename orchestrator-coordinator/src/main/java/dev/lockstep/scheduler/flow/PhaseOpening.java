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
import dev.lockstep.job.state.JobRecord.JobAbort;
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
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a phase starts with: how many tasks it has, which outputs it reads, and whether it can run at all.
 *
 * @param job with this opening counted
 * @param abort the failure or cancel that the phase comes after, if any
 */
record PhaseOpening(
        JobRecord job,
        JobSpec jobSpec,
        int position,
        int round,
        @Nullable JobAbort abort,
        long now) {
    /**
     * Opens the phase.
     *
     * @param earlier for a user's retry, the run that it adds to
     * @param followed with {@code follows}, the run of its tasks' partners
     */
    Step open(EndedRuns ended, @Nullable PhaseRun earlier, @Nullable PhaseRun followed) {
        PhaseSpec spec = spec();
        Map<String, PhaseRun> sources = sources(ended);
        PhaseRun itemSource = spec.itemSource().map(sources::get).orElse(null);
        long tasks = earlier != null ? earlier.total() : followed != null ? followed.total() : countTasks(itemSource);
        PhaseContext context = context()
                .withCount(tasks > Limits.TASKS ? 0 : (int) tasks)
                .withSources(new TreeMap<>(Maps.transformValues(sources, PhaseRun::runId)))
                .withFollowed(followed == null ? null : followed.runId());
        Backlog backlog = earlier == null
                ? Backlog.startingAt(job.cursor().firstAttemptOf(spec.name(), position))
                : earlier.backlog().restartAt(earlier.backlog().topAttempt() + 1);
        PhaseRun run = new PhaseRun(
                earlier == null ? context : context.withRunId(earlier.runId()),
                tasks == 0 && !spec.onEachWorker() ? Stage.RELEASED : Stage.AT_GATE,
                backlog,
                earlier == null ? TaskCounts.ZERO : earlier.counts().successesOnly(),
                tooMany(spec.placement(), tasks)
                        .or(() -> maskedItems(itemSource))
                        .orElse(null),
                spec.placement().gang() ? Gang.forming(AttemptCounts.first(backlog.firstAttempt()), 0) : null,
                new PhaseRun.Times(now, now, 0, 0),
                null,
                List.of(),
                null,
                null);
        String size = spec.onEachWorker() && tasks == 0 ? "a task on each worker" : Text.count(run.unsettled(), "task");
        return Step.of(
                new Change.StartPhase(run, PhaseRules.of(jobSpec, position)),
                Change.Note.of(
                        context, "opened: " + size + (followed == null ? "" : ", following " + followed.phase())));
    }

    /** Ends the phase without opening it. */
    Step skip(EndedRuns ended, String reason) {
        PhaseRun run = new PhaseRun(
                context(),
                Stage.SKIPPED,
                Backlog.startingAt(1),
                TaskCounts.ZERO,
                new Halt(Stage.SKIPPED, reason, false),
                null,
                new PhaseRun.Times(now, now, 0, now),
                null,
                List.of(),
                null,
                null);
        List<PhaseRun> outdated = ended.outdatedBy(run);
        return Step.of(
                        new Change.SkipPhase(PhaseClosing.replacing(run, outdated)),
                        Change.Note.of(run.context(), "skipped: " + reason))
                .plus(PhaseClosing.drop(outdated));
    }

    private PhaseSpec spec() {
        return jobSpec.phases().get(position);
    }

    /** That of a new run with no tasks. */
    private PhaseContext context() {
        int opening = job.cursor().openings();
        return new PhaseContext(
                job.header(),
                new PhaseId(job.number(), opening),
                new RunId(job.number(), opening),
                spec().name(),
                round,
                0,
                Map.of(),
                abort == null ? "running" : abort.endState().name().toLowerCase(Locale.ROOT),
                null);
    }

    private long countTasks(@Nullable PhaseRun itemSource) {
        if (itemSource == null) {
            return spec().knownTasks().orElse(0);
        }
        TaskCounts made = itemSource.counts();
        long items = spec().fanOut() instanceof FanOut.FilesFrom
                ? made.artifactsOrNone().files()
                : made.output().items();
        return items * spec().matrix().size();
    }

    static Optional<Halt> tooMany(Placement placement, long tasks) {
        int limit = placement.gang() ? Limits.GANG_MEMBERS : Limits.TASKS;
        return tasks <= limit
                ? Optional.empty()
                : refusal("it has " + Text.count(tasks, "task") + "; the limit is " + Text.count(limit, "task"));
    }

    private Optional<Halt> maskedItems(@Nullable PhaseRun source) {
        return source == null
                        || !(spec().fanOut() instanceof FanOut.ItemsFrom)
                        || !source.counts().output().masked()
                ? Optional.empty()
                : refusal("a secret was masked in the output of " + source.phase()
                        + ", so its lines are not the items that were meant; keep secrets' values out of that output");
    }

    private static Optional<Halt> refusal(String reason) {
        return Optional.of(new Halt(Stage.FAILED, reason, false));
    }

    /** The run of each phase whose output this one reads. One that was skipped is left out, and so reads as empty. */
    private Map<String, PhaseRun> sources(EndedRuns ended) {
        Map<String, PhaseRun> sources = new HashMap<>();
        Set<String> notYetInRound = jobSpec.loopAt(position).stream()
                .flatMap(loop -> jobSpec.phases().subList(position, loop.last() + 1).stream())
                .map(PhaseSpec::name)
                .collect(Collectors.toSet());
        for (String name : spec().inputs()) {
            if (!spec().followed().equals(Optional.of(name))) {
                putSource(name, ended, notYetInRound.contains(name), sources);
            }
        }
        PhaseSpec origin = jobSpec.origin(spec());
        origin.itemSource().ifPresent(name -> {
            boolean lastRound = jobSpec.loopAt(position).isPresent()
                    && jobSpec.positionOf(name) >= jobSpec.positionOf(origin.name());
            putSource(name, ended, lastRound, sources);
        });
        return sources;
    }

    /** A phase reads the round before of itself and of a later phase of its loop, even if that has run again by now. */
    private void putSource(String name, EndedRuns ended, boolean ofRoundBefore, Map<String, PhaseRun> sources) {
        ended.of(name).stream()
                .filter(run -> !ofRoundBefore || run.round() < round)
                .reduce((older, newer) -> newer)
                .filter(run -> run.stage() != Stage.SKIPPED)
                .ifPresent(run -> sources.put(name, run));
    }
}
