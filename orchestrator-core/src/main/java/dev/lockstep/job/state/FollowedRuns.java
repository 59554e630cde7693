package dev.lockstep.job.state;

import dev.lockstep.job.protocol.RunId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The runs that a phase follows, directly or through others. A follower stores nothing for a task that it skips, so
 * which tasks those are is worked out from these runs.
 *
 * @param chain the first phase of the chain first; empty for a phase without {@code follows}
 */
public record FollowedRuns(List<PhaseRun> chain) {
    /** The task at the same index in an earlier phase of the chain, which will not succeed. */
    public record Obstacle(String phase, StoredTaskState state) {}

    public static FollowedRuns of(PhaseRun follower, Map<RunId, PhaseRun> runs) {
        List<PhaseRun> chain = new ArrayList<>();
        for (PhaseRun run = followedBy(follower, runs); run != null; run = followedBy(run, runs)) {
            chain.add(run);
        }
        Collections.reverse(chain);
        return new FollowedRuns(chain);
    }

    private static @Nullable PhaseRun followedBy(PhaseRun run, Map<RunId, PhaseRun> runs) {
        RunId followed = run.context().followed();
        return followed == null ? null : runs.get(followed);
    }

    /** How many of the follower's tasks will never start, because their partners will not succeed. */
    public int skippedTasks() {
        int skipped = 0;
        for (PhaseRun run : chain) {
            skipped = run.stage().ended() ? unsuccessful(run) : skipped + unsuccessful(run);
        }
        return skipped;
    }

    /**
     * What keeps one of the follower's tasks from ever starting, if anything does.
     *
     * @param latest gives the latest result of the task's index in a run. It is asked only about runs in which some task
     *     did not succeed.
     */
    public Optional<Obstacle> obstacle(Function<PhaseRun, @Nullable TaskResult> latest) {
        return chain.stream()
                .filter(run -> unsuccessful(run) > 0)
                .map(run -> new Obstacle(run.phase(), run.stateOf(latest.apply(run))))
                .filter(task -> task.state() != StoredTaskState.SUCCEEDED && task.state() != StoredTaskState.PENDING)
                .findFirst();
    }

    private static int unsuccessful(PhaseRun run) {
        return run.counts().failed() + run.counts().stopped() + (run.stage().ended() ? run.unsettled() : 0);
    }
}
