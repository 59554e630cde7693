package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.state.Backlog;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.StoredTaskState;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.OpenPhase;
import dev.lockstep.value.IndexSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * For {@code same_worker_as}: the task of an earlier phase whose worker each task must run on. It is the one that wrote
 * the task's item, if the items come from that phase, and otherwise the one with the same index. A task of {@code
 * each_file_from} has a partner without that key too, whose worker it only prefers.
 */
final class Partners {
    private final PhaseRun earlier;
    /** How many tasks each item, a line or an artifact, of the earlier phase makes, or zero if partners go by index. */
    private final int tasksPerItem;

    /** Whether the items are artifacts rather than lines. */
    private final boolean byFile;

    private final DecisionContext at;

    /** The worker of a task's partner, or null if it has none. */
    interface Lookup {
        @Nullable
        String of(int task);
    }

    /**
     * The partners of the tasks below {@code to}.
     *
     * @param lines where the next window starts to count lines
     */
    record Window(int to, Lookup workers, Backlog.@Nullable LineCount lines) {}

    private Partners(PhaseRun earlier, PhaseSpec spec, DecisionContext at) {
        this.earlier = earlier;
        this.tasksPerItem = spec.itemSource().equals(Optional.of(earlier.phase()))
                ? spec.matrix().size()
                : 0;
        this.byFile = spec.fanOut() instanceof FanOut.FilesFrom;
        this.at = at;
    }

    static Optional<Partners> of(OpenPhase phase, DecisionContext at) {
        return Optional.ofNullable(phase.placement().sameWorkerAs())
                .flatMap(phase.job().ended()::latest)
                .map(earlier -> new Partners(earlier, specOf(phase, at), at));
    }

    /** The tasks that made the files of {@code each_file_from}, if those are large enough to stay near. */
    static Optional<Partners> toPrefer(OpenPhase phase, DecisionContext at) {
        if (!phase.rules().itemsAreArtifacts() || phase.run().gang() != null) {
            return Optional.empty();
        }
        PhaseSpec spec = specOf(phase, at);
        return spec.itemSource()
                .flatMap(phase.job().ended()::latest)
                .filter(Locality::mattersForEachFileOf)
                .map(earlier -> new Partners(earlier, spec, at));
    }

    private static PhaseSpec specOf(OpenPhase phase, DecisionContext at) {
        return at.spec(phase.job()).phase(phase.run().phase());
    }

    /** Those of the tasks that have a partner. */
    IndexSet among(IndexSet tasks) {
        if (tasksPerItem > 0) {
            return tasks;
        }
        IndexSet inRange = tasks.minus(IndexSet.range(earlier.total(), Integer.MAX_VALUE));
        if (inRange.isEmpty() || (earlier.unsettled() == 0 && earlier.gang() == null)) {
            return inRange;
        }
        Set<Integer> ran =
                at.results(earlier.runId(), inRange.first(), inRange.last() + 1).keySet();
        return IndexSet.of(inRange.stream().boxed().filter(ran::contains).toList());
    }

    /** Reads one bucket of the earlier phase's results, so by item it may end before {@code most}. */
    Window window(int from, int most, Backlog.@Nullable LineCount counted) {
        if (tasksPerItem == 0) {
            Map<Integer, TaskResult> results = at.results(earlier.runId(), from, most);
            return new Window(
                    most,
                    task -> Optional.ofNullable(results.get(task))
                            .map(TaskResult::worker)
                            .orElse(null),
                    counted);
        }
        Backlog.LineCount start = counted == null ? new Backlog.LineCount(0, 0) : counted;
        if (start.tasks() >= earlier.total()) {
            throw new IllegalStateException(
                    "the results of phase " + earlier.phase() + " have fewer items than were counted");
        }
        int nextBucket = start.tasks() + TaskResult.BUCKET_TASKS;
        NavigableMap<Integer, String> makerFromItem = new TreeMap<>();
        int lines = start.lines();
        for (TaskResult result :
                at.results(earlier.runId(), start.tasks(), nextBucket).values()) {
            int items = itemsOf(result.outcome());
            if (items > 0 && earlier.stateOf(result) == StoredTaskState.SUCCEEDED) {
                makerFromItem.put(lines, result.worker());
                lines += items;
            }
        }
        int covered = lines * tasksPerItem;
        return new Window(
                Math.max(from, Math.min(most, covered)),
                task -> requireNonNull(makerFromItem.floorEntry(task / tasksPerItem))
                        .getValue(),
                covered <= most ? new Backlog.LineCount(nextBucket, lines) : start);
    }

    private int itemsOf(Outcome outcome) {
        if (byFile) {
            return outcome.artifacts() == null ? 0 : outcome.artifacts().files();
        }
        return outcome.output() == null ? 0 : outcome.output().items();
    }
}
