package dev.lockstep.job.protocol;

import dev.lockstep.value.IndexSet;
import dev.lockstep.value.Withers;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What users have asked of single tasks of an open phase, and has not been carried out yet.
 *
 * @param cancelled tasks that fail with no retry, unless they succeed first
 * @param restarts attempts that are stopped, so that their tasks run again
 * @param revived tasks that were restarted after they had failed for good, and have no later result yet
 * @param revivals how many requests have revived tasks
 */
@Withers
public record TaskOrders(IndexSet cancelled, List<Restart> restarts, IndexSet revived, int revivals)
        implements TaskOrdersBuilder.With {
    public static final TaskOrders NONE = new TaskOrders(IndexSet.EMPTY, List.of(), IndexSet.EMPTY, 0);

    /** The reason of an attempt that was cancelled, and that of a task that had none running. */
    public static final String CANCELLED = "the task was cancelled";

    public static final String CANCELLED_UNSTARTED = "the task was cancelled before it started";

    /** One attempt of a task. */
    public record Restart(int index, int attempt) {}

    /** Why a worker must stop an attempt, or not start it. */
    public Optional<String> stopReason(int index, int attempt) {
        if (cancelled.contains(index)) {
            return Optional.of(CANCELLED);
        }
        return restarts(index, attempt) ? Optional.of("the task was restarted") : Optional.empty();
    }

    public boolean restarts(int index, int attempt) {
        return restarts.contains(new Restart(index, attempt));
    }

    /** What is left once a report has been stored. */
    public TaskOrders after(Report report) {
        IndexSet ended =
                IndexSet.of(report.outcomes().stream().map(Outcome::index).toList());
        IndexSet back = ended.plus(report.returned());
        return new TaskOrders(
                cancelled.minus(ended),
                restarts.stream()
                        .filter(restart -> !back.contains(restart.index()))
                        .toList(),
                revived.minus(ended),
                revivals);
    }

    /** The part that workers must know, or null if there is none. */
    public @Nullable TaskOrders forWorkers() {
        return cancelled.isEmpty() && restarts.isEmpty()
                ? null
                : withRevived(IndexSet.EMPTY).withRevivals(0);
    }

    public int size() {
        return cancelled.size() + restarts.size() + revived.size();
    }
}
