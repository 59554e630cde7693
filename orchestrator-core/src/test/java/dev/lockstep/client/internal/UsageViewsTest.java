package dev.lockstep.client.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.job.state.TaskResult;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class UsageViewsTest {
    private static List<Integer> stragglers(List<Long> endedMillis, long runningMillis) {
        TaskCounts counts = TaskCounts.ZERO;
        for (int index = 0; index < endedMillis.size(); index++) {
            RunningTask task = new RunningTask(index, 1, null, 0, null);
            counts = counts.plus(new TaskResult(
                    "w", new Outcome(task, Outcome.Kind.SUCCEEDED, endedMillis.get(index), null, null), false));
        }
        TaskStatus running = new TaskStatus(
                "p",
                0,
                99,
                null,
                TaskState.RUNNING,
                "w",
                1,
                null,
                Instant.EPOCH,
                null,
                new TaskStatus.Progress(null, null),
                null,
                null);
        return UsageViews.of(counts.usage(), List.of(running), runningMillis).stragglers();
    }

    @Test
    void aStragglerTakesSeveralTimesTheMedianAndSomeSecondsMore() {
        assertThat(stragglers(List.of(60_000L, 61_000L, 59_000L), 200_000)).containsExactly(99);
        assertThat(stragglers(List.of(60_000L, 61_000L, 59_000L), 150_000)).isEmpty();
        assertThat(stragglers(List.of(10L, 10L, 10L), 2_000)).isEmpty();
        assertThat(stragglers(List.of(1_000L, 30_000L, 1_000L), 0)).containsExactly(1);
    }

    @Test
    void twoSiblingsAreTooFewToJudgeBy() {
        assertThat(stragglers(List.of(10L, 10L), 200_000)).isEmpty();
    }
}
