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
 * up, to find its worker or to leave out one that has succeeded, it goes a window at a time.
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
        Optional<Partners> binding = Partners.of(phase, at);
        Optional<Partners> partners = binding.or(() -> Partners.toPrefer(phase, at));
        int most = Math.min(run.total(), from + WINDOW);
        if (partners.isPresent()) {
            return enqueue(phase, partners.get().window(from, most, backlog.lines()), binding.isPresent(), at);
        }
        if (!backlog.roster().isEmpty()) {
            return enqueue(phase, new Partners.Window(most, backlog.roster()::get, null), true, at);
        }
        String nearInputs = Locality.ofInputs(phase);
        if (hasEarlierSuccesses(run)) {
            return enqueue(phase, new Partners.Window(most, task -> nearInputs, null), false, at);
        }
        Batch all = batch(run, IndexSet.range(from, run.total()), nearInputs, false);
        return phase.save(run.withBacklog(backlog.enqueue(List.of(all), run.total())));
    }

    /** Queues a window's tasks that have not succeeded yet, each {@code pinned} to its worker or else preferring it. */
    private static Step enqueue(OpenPhase phase, Partners.Window window, boolean pinned, DecisionContext at) {
        PhaseRun run = phase.run();
        int from = run.backlog().queued();
        Map<Integer, TaskResult> own = hasEarlierSuccesses(run) ? at.results(run.runId(), from, window.to()) : Map.of();
        Map<Optional<String>, List<Integer>> byWorker = IntStream.range(from, window.to())
                .boxed()
                .filter(index -> run.stateOf(own.get(index)) != StoredTaskState.SUCCEEDED)
                .collect(Collectors.groupingBy(
                        index -> Optional.ofNullable(window.workers().of(index))));
        Backlog backlog = run.backlog().enqueue(batches(run, byWorker, pinned), window.to());
        return phase.save(run.withBacklog(backlog.withLines(window.lines()))).endingTurn();
    }

    /** After a user's retry, some of the tasks that are not queued yet may have succeeded. */
    private static boolean hasEarlierSuccesses(PhaseRun run) {
        return run.gang() == null && run.counts().succeeded() > 0;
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
