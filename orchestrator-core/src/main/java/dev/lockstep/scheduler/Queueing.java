package dev.lockstep.scheduler;

import dev.lockstep.job.Backlog;
import dev.lockstep.job.Batch;
import dev.lockstep.job.Gang;
import dev.lockstep.job.IndexSet;
import dev.lockstep.job.PhaseRun;
import dev.lockstep.job.RunId;
import dev.lockstep.job.TaskResult;
import dev.lockstep.job.TaskState;
import dev.lockstep.job.Tries;
import java.util.ArrayList;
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

    static void refill(Job job, Plan plan) {
        PhaseRun phase = job.phase();
        Backlog backlog = phase.backlog();
        int from = backlog.queued();
        if (from == phase.total()
                || backlog.batches().stream()
                                .mapToInt(batch -> batch.tasks().size())
                                .sum()
                        > WINDOW) {
            return;
        }
        Optional<RunId> leader = Optional.ofNullable(job.phaseSpec().placement().sameWorkerAs())
                .flatMap(job::latest)
                .map(PhaseRun::run);
        boolean reopened = phase.gang() == null && phase.tally().succeeded() > 0;
        if (leader.isEmpty() && !reopened && backlog.roster().isEmpty()) {
            Batch all = batch(phase, IndexSet.range(from, phase.total()), null);
            plan.save(job, phase.with(backlog.enqueue(List.of(all), phase.total())));
            return;
        }
        plan.wakeAt(plan.now());
        if (leader.filter(plan::addsResultsTo).isPresent()) {
            return;
        }
        int to = Math.min(phase.total(), from + WINDOW);
        Map<Integer, TaskResult> own = reopened ? plan.archive().results(phase.run(), from, to) : Map.of();
        Map<Integer, TaskResult> followed =
                leader.map(run -> plan.archive().results(run, from, to)).orElse(Map.of());
        Map<Optional<String>, List<Integer>> byWorker = IntStream.range(from, to)
                .boxed()
                .filter(index -> phase.stateOf(own.get(index)) != TaskState.SUCCEEDED)
                .collect(Collectors.groupingBy(index -> backlog.roster().isEmpty()
                        ? Optional.ofNullable(followed.get(index)).map(TaskResult::worker)
                        : Optional.of(backlog.roster().get(index))));
        List<Batch> batches = new ArrayList<>();
        byWorker.forEach((worker, tasks) -> batches.add(batch(phase, IndexSet.of(tasks), worker.orElse(null))));
        plan.save(job, phase.with(backlog.enqueue(batches, to)));
    }

    private static Batch batch(PhaseRun phase, IndexSet tasks, @Nullable String pinnedTo) {
        Gang gang = phase.gang();
        return gang == null
                ? Batch.ready(tasks, Tries.first(phase.backlog().firstAttempt()), pinnedTo)
                : new Batch(tasks, gang.tries(), gang.notBefore(), null, pinnedTo);
    }
}
