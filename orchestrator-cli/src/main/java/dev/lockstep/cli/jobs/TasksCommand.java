package dev.lockstep.cli.jobs;

import com.google.common.collect.Iterators;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.common.ExitCode;
import dev.lockstep.cli.common.Table;
import dev.lockstep.cli.display.StatusText;
import dev.lockstep.cli.display.UsageText;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.client.internal.TaskOrder;
import dev.lockstep.client.internal.TaskQuery;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.value.ExternalSort;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.time.Instant;
import java.util.Iterator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code lockstep tasks}. */
@Command(name = "tasks", description = "List a job's tasks: state, worker, attempt, exit code, usage and progress.")
public final class TasksCommand extends JobCommand {
    private static final int ROWS_PER_BATCH = 1_000;

    @Parameters(index = "1", arity = "0..1", paramLabel = "PHASE", description = "Only this phase's.")
    private @Nullable String phase;

    @Option(
            names = "--state",
            paramLabel = "STATE",
            description = "Only those that are pending, running, succeeded, failed, cancelled or skipped.")
    private @Nullable TaskState state;

    @Option(names = "--round", paramLabel = "N", description = "A loop's round, from 0 (the latest).")
    private @Nullable Integer round;

    @Option(names = "--attempts", description = "List every attempt, not only each task's latest.")
    private boolean everyAttempt;

    @Option(names = "--sort", paramLabel = "BY", description = "Largest first, by duration, cpu or memory.")
    private @Nullable TaskOrder order;

    @Override
    protected boolean printsCsv() {
        return true;
    }

    @Override
    protected int execute() {
        try (Connection connection = Connection.toInspect(options());
                ExternalSort sort = new ExternalSort(SpillBuffer.temporary())) {
            TaskQuery query = new TaskQuery(phase, round, state, 0);
            Iterator<TaskStatus> tasks = (everyAttempt
                            ? connection.reads().attempts(job, query)
                            : connection.reads().tasks(job, query))
                    .iterator();
            Instant now = Instant.now();
            tasks = order == null ? tasks : order.all(tasks, now, sort);
            if (options().json()) {
                JsonArray array = new JsonArray(terminal(), "");
                tasks.forEachRemaining(array::add);
                array.end();
            } else if (options().csv()) {
                tasks.forEachRemaining(new CsvTable(
                        terminal(),
                        "phase round index item state worker attempt exit_code started_at ended_at"
                                + " cpu_seconds peak_memory_bytes reason")::add);
            } else {
                print(tasks, now);
            }
            return ExitCode.SUCCESS;
        } catch (IOException e) {
            throw FileErrors.refusal("cannot write a temporary file to sort the tasks", e);
        }
    }

    private void print(Iterator<TaskStatus> tasks, Instant now) {
        Table table = new Table(
                "PHASE", "INDEX", "STATE", "WORKER", "ATTEMPT", "EXIT", "TIME", "CPU", "MEMORY", "ITEM", "NOTE");
        Iterators.partition(tasks, ROWS_PER_BATCH).forEachRemaining(rows -> {
            for (TaskStatus task : rows) {
                table.add(
                        task.phase(),
                        task.index(),
                        StatusText.of(task.state()),
                        task.worker(),
                        task.attempt() == 0 ? null : task.attempt(),
                        task.exitCode(),
                        StatusText.elapsed(task.startedAt(), task.endedAt(), now),
                        UsageText.cpu(task),
                        UsageText.memory(task),
                        task.item() == null ? null : Text.abbreviate(task.item(), RunningTask.LABEL_CHARACTERS),
                        note(task));
            }
            table.printTo(terminal());
        });
        table.printTo(terminal());
    }

    private static @Nullable String note(TaskStatus task) {
        String note = Stream.concat(
                        Stream.ofNullable(task.reason() != null ? task.reason() : StatusText.progress(task.progress())),
                        task.warnings().stream().map(warning -> "warning: " + warning))
                .collect(Collectors.joining("; "));
        return note.isEmpty() ? null : note;
    }
}
