package dev.lockstep.scheduler.flow;

import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.Gang;
import dev.lockstep.job.state.Backlog;
import dev.lockstep.job.state.Batch;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import dev.lockstep.value.IndexSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Puts a phase's tasks into its backlog for the first time. Usually that is one range. Where each task must be looked
 * up, to pin it to a worker or to leave out one that has succeeded, it goes a window at a time.
 */
final class Queueing {
    private static final int WINDOW = TaskResult.BUCKET_TASKS;

    private Queueing() {}

    static Step next(OpenPhase phase, DecisionContext at) {
        PhaseRun run = phase.run();
        Backlog backlog = run.backlog();
        int from = backlog.queued();
        if (backlog.size() > WINDOW) {
            return Step.NONE;
        }
        if (phase.followed().isPresent()) {
            return Followers.catchUp(phase, phase.followed().get(), at);
        }
        if (from == run.total()) {
            return Step.NONE;
        }
        Partners binding = Partners.of(phase, at).orElse(null);
        Partners partners =
                binding != null ? binding : Partners.toPrefer(phase, at).orElse(null);
        boolean reopened = run.gang() == null && run.counts().succeeded() > 0;
        if (partners == null && !reopened && backlog.roster().isEmpty()) {
            return phase.save(run.withBacklog(backlog.enqueue(
                    List.of(batch(run, IndexSet.range(from, run.total()), Locality.ofInputs(phase), false)),
                    run.total())));
        }

        int most = Math.min(run.total(), from + WINDOW);
        Partners.Window window = partners == null
                ? new Partners.Window(
                        most,
                        index -> backlog.roster().isEmpty()
                                ? null
                                : backlog.roster().get(index),
                        backlog.lines())
                : partners.window(from, most, backlog.lines());
        Map<Integer, TaskResult> own = reopened ? at.results(run.runId(), from, window.to()) : Map.of();
        Map<Optional<String>, List<Integer>> byWorker = IntStream.range(from, window.to())
                .boxed()
                .filter(index -> run.stateOf(own.get(index)) != StoredTaskState.SUCCEEDED)
                .collect(Collectors.groupingBy(
                        index -> Optional.ofNullable(window.workers().of(index))));
        return phase.save(run.withBacklog(
                        backlog.enqueue(batches(run, byWorker, binding != null || partners == null), window.to())
                                .withLines(window.lines())))
                .endingTurn();
    }

    /** Tasks that have not been tried, by the worker that they are pinned to, or else prefer. */
    static List<Batch> batches(PhaseRun run, Map<Optional<String>, List<Integer>> byWorker, boolean pinned) {
        return byWorker.entrySet().stream()
                .map(entry ->
                        batch(run, IndexSet.of(entry.getValue()), entry.getKey().orElse(null), pinned))
                .toList();
    }

    private static Batch batch(PhaseRun run, IndexSet tasks, @Nullable String worker, boolean pinned) {
        String pinnedTo = pinned ? worker : null;
        Gang gang = run.gang();
        return gang == null
                ? Batch.ready(tasks, AttemptCounts.first(run.backlog().firstAttempt()), pinnedTo)
                        .withPrefers(pinned ? null : worker)
                : new Batch(tasks, gang.tries(), gang.notBefore(), null, pinnedTo, null);
    }
}
