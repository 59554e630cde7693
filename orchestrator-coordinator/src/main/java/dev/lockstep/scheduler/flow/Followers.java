package dev.lockstep.scheduler.flow;

import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.job.state.PhaseRun.Stage;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.scheduler.state.Step;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * For {@code follows}: queues each task once its partner has succeeded. A task below the backlog's {@code queued} is
 * queued in the step that stores that success. While the follower keeps up, {@code queued} moves along with it;
 * otherwise the tasks above it are found later in the stored results, so the backlog stays small.
 */
final class Followers {
    /** A backlog of more ranges than this does not keep up. */
    private static final int MOST_RANGES = 1_000;

    private Followers() {}

    /** What results that a phase is about to store mean for those that follow it. */
    static Step onResults(OpenPhase followed, List<TaskResult> results) {
        Collection<OpenPhase> followers =
                followed.job().open().following(followed.run().phase());
        if (followers.isEmpty()) {
            return Step.NONE;
        }
        List<TaskResult> successes = results.stream()
                .filter(result -> result.outcome().kind() == Outcome.Kind.SUCCEEDED)
                .toList();
        int end = successes.stream()
                .mapToInt(result -> result.outcome().index() + 1)
                .max()
                .orElse(0);
        Step step = Step.NONE;
        for (OpenPhase follower : followers) {
            PhaseRun run = follower.run();
            // A user may lift a halt that lets tasks finish, and a success that was passed over would never be queued.
            if (run.stage() == Stage.RELEASED
                    && (run.halt() == null || !run.halt().stopsTasks())) {
                boolean keepsUp = follower.dueTasks() == 0 && run.backlog().ranges() <= MOST_RANGES;
                step = step.plus(enqueue(
                        follower, successes.stream(), Math.max(run.backlog().queued(), keepsUp ? end : 0)));
            }
        }
        return step;
    }

    /** Queues the tasks that are due in the next bucket of the followed phase's results. */
    static Step catchUp(OpenPhase follower, PhaseRun followed, DecisionContext at) {
        PhaseRun run = follower.run();
        int from = run.backlog().queued();
        if (follower.dueTasks() == 0) {
            return Step.NONE;
        }
        if (from == run.total()) {
            throw new IllegalStateException("phase " + followed.phase() + " has fewer results than were counted");
        }
        int to = Math.min(run.total(), (from / TaskResult.BUCKET_TASKS + 1) * TaskResult.BUCKET_TASKS);
        // After a user's retry, some have succeeded before.
        Map<Integer, TaskResult> own = run.counts().succeeded() > 0 ? at.results(run.runId(), from, to) : Map.of();
        Stream<TaskResult> partners = at.results(followed.runId(), from, to).values().stream()
                .filter(partner -> followed.stateOf(partner) == StoredTaskState.SUCCEEDED)
                .filter(partner -> run.stateOf(own.get(partner.outcome().index())) != StoredTaskState.SUCCEEDED);
        return enqueue(follower, partners, to).endingTurn();
    }

    private static Step enqueue(OpenPhase follower, Stream<TaskResult> partners, int upTo) {
        PhaseRun run = follower.run();
        boolean pinned = follower.placement().sameWorkerAs() != null;
        Map<Optional<String>, List<Integer>> byWorker = partners.filter(
                        partner -> partner.outcome().index() < upTo)
                .collect(Collectors.groupingBy(
                        partner -> Optional.ofNullable(pinned ? partner.worker() : Locality.ofPartner(partner)),
                        Collectors.mapping(partner -> partner.outcome().index(), Collectors.toList())));
        return follower.save(run.withBacklog(run.backlog().enqueue(Queueing.batches(run, byWorker, pinned), upTo)));
    }

    /** A follower with nothing to run need not wait for its gate or its lock. */
    static Step skipIfNothingSucceeded(OpenPhase phase) {
        return phase.followed()
                .filter(followed -> followed.stage().ended()
                        && followed.total() > 0
                        && followed.counts().succeeded() == 0)
                .map(followed -> phase.save(phase.run()
                        .withHalt(new Halt(Stage.SKIPPED, "no task of " + followed.phase() + " succeeded", false))))
                .orElse(Step.NONE);
    }
}
