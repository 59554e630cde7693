package dev.lockstep.job.state;

import dev.lockstep.job.protocol.Gang;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.protocol.TaskOrders;
import dev.lockstep.value.Since;
import dev.lockstep.value.StoredAs;
import dev.lockstep.value.Withers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One phase in one round, open or ended.
 *
 * @param halt why it starts no more tasks, if so
 * @param gang null unless the phase is a gang
 * @param waitingFor in a graph, why it is not moving. Other jobs have one open phase, and say so in their status.
 * @param silences those that end first, if there are many
 * @param orders null until a user has asked something of single tasks
 * @param earlierRounds the tasks of the rounds of its phase that were dropped when it ended, if any
 */
@Withers
public record PhaseRun(
        PhaseContext context,
        Stage stage,
        Backlog backlog,
        @StoredAs("tally") TaskCounts counts,
        @Nullable Halt halt,
        @Nullable Gang gang,
        Times times,
        @Since(2) @Nullable String waitingFor,
        @Since(2) List<Silence> silences,
        @Since(2) @Nullable TaskOrders orders,
        @Since(2) @Nullable JobTotals earlierRounds)
        implements PhaseRunBuilder.With {

    /** A phase passes the first four in order, and ends in one of the others. */
    public enum Stage {
        AT_GATE,
        AT_LOCK,
        GATHERING,
        RELEASED,
        SUCCEEDED,
        FAILED,
        CANCELLED,
        /** Only in a graph. It ran no task, for the reason in its {@link Halt}. */
        SKIPPED;

        public boolean ended() {
            return compareTo(RELEASED) > 0;
        }
    }

    /**
     * The decision to end a phase early.
     *
     * @param endsAs failed, cancelled or skipped
     * @param stopsTasks whether running tasks are stopped, rather than left to finish
     */
    public record Halt(Stage endsAs, String reason, boolean stopsTasks) {}

    /**
     * Its clocks, each zero until it applies.
     *
     * @param servedAt when it last got slots or gave some back; the phase that has waited longest goes first
     * @param blockedSince since when it has lacked suitable workers, its gate or its lock
     */
    @Withers
    public record Times(long openedAt, long servedAt, long blockedSince, long endedAt)
            implements PhaseRunTimesBuilder.With {}

    public PhaseId id() {
        return context.id();
    }

    public RunId runId() {
        return context.runId();
    }

    public String phase() {
        return context.phase();
    }

    public int round() {
        return context.round();
    }

    public int total() {
        return context.count();
    }

    public TaskOrders ordersOrNone() {
        return orders == null ? TaskOrders.NONE : orders;
    }

    /** The tasks that have no final outcome yet. */
    public int unsettled() {
        return total() - counts.succeeded() - counts.failed() - counts.stopped();
    }

    /** Whether a user's retry has something to run again in it, once it has ended. */
    boolean isIncomplete() {
        return (stage != Stage.SUCCEEDED && stage != Stage.SKIPPED) || counts.failed() > 0;
    }

    /** A task's state, given its latest stored result. Whether a pending one is running, its worker knows. */
    public StoredTaskState stateOf(@Nullable TaskResult latest) {
        StoredTaskState unsettled = stage.ended() ? StoredTaskState.SKIPPED : StoredTaskState.PENDING;
        if (latest == null) {
            return unsettled;
        }
        Outcome outcome = latest.outcome();
        boolean superseded = outcome.task().attempt() < backlog.firstAttempt();
        if (outcome.kind() == Outcome.Kind.SUCCEEDED && gang == null) {
            return StoredTaskState.SUCCEEDED;
        }
        if (superseded || latest.retried() || ordersOrNone().revived().contains(outcome.index())) {
            return unsettled;
        }
        return switch (outcome.kind()) {
            // A gang's outcomes are accepted as a whole.
            case SUCCEEDED ->
                stage.ended() && stage != Stage.SUCCEEDED ? StoredTaskState.CANCELLED : StoredTaskState.SUCCEEDED;
            case FAILED, LOST -> StoredTaskState.FAILED;
            case STOPPED -> StoredTaskState.CANCELLED;
        };
    }

    /** Fixes the workers of an {@code each_worker} phase, and with them its tasks. */
    public PhaseRun withRoster(List<String> workers) {
        return withContext(context.withCount(workers.size())).withBacklog(backlog.withRoster(workers));
    }

    public PhaseRun servedAt(long now) {
        return withTimes(times.withServedAt(now).withBlockedSince(0));
    }

    public PhaseRun blockedSince(long since) {
        return withTimes(times.withBlockedSince(since));
    }

    public PhaseRun endedAs(Stage end, long now) {
        return withStage(end)
                .withWaitingFor(null)
                .withSilences(List.of())
                .withBacklog(backlog.emptied())
                .withTimes(times.withBlockedSince(0).withEndedAt(now));
    }
}
