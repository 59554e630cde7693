package dev.lockstep.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import dev.lockstep.events.CoordinatorEvent;
import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.JobHeader;
import dev.lockstep.job.protocol.OfferId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.Report;
import dev.lockstep.job.protocol.RunId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.state.Backlog;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.TaskCounts;
import dev.lockstep.job.state.TaskResult;
import dev.lockstep.value.IndexSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PhaseLogTest {
    private final List<CoordinatorEvent> events = new ArrayList<>();
    private PhaseRun run;
    private PhaseLog log;

    private void open(int tasks) {
        JobHeader job = new JobHeader(1, "job-1", "job", new JobHeader.Bundle("b", 0), 1, null);
        PhaseContext context =
                new PhaseContext(job, new PhaseId(1, 1), new RunId(1, 1), "p", 0, tasks, Map.of(), "running", null);
        run = new PhaseRun(
                context,
                PhaseRun.Stage.RELEASED,
                Backlog.startingAt(1),
                TaskCounts.ZERO,
                null,
                null,
                new PhaseRun.Times(1, 0, 0, 0),
                null,
                List.of(),
                null,
                null);
        log = new PhaseLog(context, events::add);
    }

    private static Outcome outcome(int index, long millis, Outcome.Failure failure) {
        return new Outcome(
                new RunningTask(index, 1, "a.txt", 1_000, null),
                failure == null ? Outcome.Kind.SUCCEEDED : Outcome.Kind.FAILED,
                1_000 + millis,
                failure,
                null);
    }

    private void end(Outcome outcome) {
        TaskResult result = new TaskResult("w", outcome, false);
        run = run.withCounts(run.counts().plus(result));
        log.onResults(run, List.of(result));
    }

    private List<String> linesOfTasks() {
        return events.stream()
                .filter(event -> event.index() != null)
                .map(CoordinatorEvent::text)
                .toList();
    }

    @Test
    void aShortTasksStartHasItsOwnTimeAndItsFailureTheItemAndTheLastLine() {
        open(1);
        end(outcome(0, 30, new Outcome.Failure(2, "exit 2", "reading\nno such file\n\n")));
        log.onClosed(run.withHalt(new PhaseRun.Halt(PhaseRun.Stage.FAILED, "1 task failed", false))
                .endedAs(PhaseRun.Stage.FAILED, 2_001));

        assertThat(events)
                .filteredOn(event -> event.text().contains("started"))
                .singleElement()
                .extracting(CoordinatorEvent::at)
                .isEqualTo(1_000L);
        assertThat(linesOfTasks())
                .endsWith("job-1 p[0] failed on w after 30ms: exit 2; item: a.txt; last line: no such file");
        assertThat(Iterables.getLast(events).text())
                .isEqualTo("job-1 p failed after 2s: 1 task failed; all workers have left");
    }

    @Test
    void aSuccessorDoesNotLogAStartAgain() {
        open(1);
        Outcome outcome = outcome(0, 30, null);
        log.onInherited(new Report(
                new OfferId("w-1", run.id(), 0), 0, "w", AttemptCounts.first(1), List.of(outcome), IndexSet.EMPTY));
        end(outcome);

        assertThat(linesOfTasks()).containsExactly("job-1 p[0] succeeded on w in 30ms (1/1)");
    }

    @Test
    void aLargePhaseHasSummariesAndOnlyItsSlowAndFailedTasks() {
        open(1_000_000);
        log.flushProgress(10_000);
        IntStream.range(0, 4_998).forEach(index -> end(outcome(index, 5, null)));
        end(outcome(4_998, 60_000, null));
        end(outcome(4_999, 5, new Outcome.Failure(1, "exit 1", null)));

        assertThat(log.flushProgress(14_000)).isEqualTo(15_000);
        log.flushProgress(15_000);

        assertThat(linesOfTasks()).hasSize(4);
        assertThat(Iterables.getLast(events).text())
                .isEqualTo(
                        "job-1 p progress: 5,000 of 1,000,000 tasks have ended, 1 failed; 1,000 a second, about 16m35s left");
    }
}
