package dev.lockstep.client.internal;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.store.Results;
import dev.lockstep.store.tree.Tree;
import java.util.List;

/** Caches the first failed tasks of each phase, which change only when they are restarted, and are costly to read for every status. */
final class FirstFailures {
    private static final int CACHE_SIZE = 2_000;

    private final Results results;
    private final Cache<Key, List<TaskStatus>> cache =
            CacheBuilder.newBuilder().maximumSize(CACHE_SIZE).softValues().build();

    private record Key(PhaseContext phase, int firstAttempt, int revivals, List<Integer> indices) {}

    FirstFailures(Tree tree) {
        this.results = new Results(tree);
    }

    List<TaskStatus> of(PhaseRun run) {
        List<Integer> indices = run.counts().firstFailures();
        return indices.isEmpty()
                ? List.of()
                : cache.asMap()
                        .computeIfAbsent(
                                new Key(
                                        run.context(),
                                        run.backlog().firstAttempt(),
                                        run.ordersOrNone().revivals(),
                                        indices),
                                key -> read(run, indices));
    }

    private List<TaskStatus> read(PhaseRun run, List<Integer> indices) {
        return indices.stream()
                .map(index -> index / Results.BUCKET_TASKS)
                .distinct()
                .sorted()
                .flatMap(bucket -> results.latestIn(run.runId(), bucket).values().stream())
                .filter(result -> indices.contains(result.outcome().index()))
                .map(result -> Views.ended(run, result, TaskState.FAILED))
                .toList();
    }
}
