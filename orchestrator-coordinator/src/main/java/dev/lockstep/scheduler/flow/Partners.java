package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.protocol.Output;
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
 * the task's item, if the items come from that phase, and otherwise the one with the same index.
 */
final class Partners {
    private final PhaseRun earlier;
    /** How many tasks each line of the earlier phase's output makes, or zero if partners go by index. */
    private final int tasksPerLine;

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

    private Partners(PhaseRun earlier, int tasksPerLine, DecisionContext at) {
        this.earlier = earlier;
        this.tasksPerLine = tasksPerLine;
        this.at = at;
    }

    static Optional<Partners> of(OpenPhase phase, DecisionContext at) {
        return Optional.ofNullable(phase.placement().sameWorkerAs())
                .flatMap(phase.job().ended()::latest)
                .map(earlier -> {
                    PhaseSpec spec = at.spec(phase.job()).phase(phase.run().phase());
                    boolean byLine = spec.fanOut().equals(new FanOut.ItemsFrom(earlier.phase()));
                    return new Partners(earlier, byLine ? spec.matrix().size() : 0, at);
                });
    }

    /** Those of the tasks that have a partner. */
    IndexSet among(IndexSet tasks) {
        if (tasksPerLine > 0) {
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

    /** Reads one bucket of the earlier phase's results, so by line it may end before {@code most}. */
    Window window(int from, int most, Backlog.@Nullable LineCount counted) {
        if (tasksPerLine == 0) {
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
                    "the results of phase " + earlier.phase() + " have fewer lines than were counted");
        }
        int nextBucket = start.tasks() + TaskResult.BUCKET_TASKS;
        NavigableMap<Integer, String> writerFromLine = new TreeMap<>();
        int lines = start.lines();
        for (TaskResult result :
                at.results(earlier.runId(), start.tasks(), nextBucket).values()) {
            Output output = result.outcome().output();
            if (output != null && output.items() > 0 && earlier.stateOf(result) == StoredTaskState.SUCCEEDED) {
                writerFromLine.put(lines, result.worker());
                lines += output.items();
            }
        }
        int covered = lines * tasksPerLine;
        return new Window(
                Math.max(from, Math.min(most, covered)),
                task -> requireNonNull(writerFromLine.floorEntry(task / tasksPerLine))
                        .getValue(),
                covered <= most ? new Backlog.LineCount(nextBucket, lines) : start);
    }
}
