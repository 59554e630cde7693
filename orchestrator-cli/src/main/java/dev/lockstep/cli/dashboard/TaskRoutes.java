package dev.lockstep.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.dashboard.Route.Parameter;
import dev.lockstep.cli.dashboard.Route.Reply;
import dev.lockstep.cli.display.Words;
import dev.lockstep.cli.logs.LogPrinter;
import dev.lockstep.client.TaskState;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.client.internal.Json;
import dev.lockstep.client.internal.PhaseOutput;
import dev.lockstep.client.internal.TaskQuery;
import dev.lockstep.logs.LogChunk;
import dev.lockstep.logs.LogQuery;
import dev.lockstep.logs.LogSink;
import dev.lockstep.logs.Logs;
import dev.lockstep.logs.MissingLogs;
import io.javalin.http.BadRequestResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The API of what is inside a job: its tasks, their logs and their output. */
record TaskRoutes(Connection connection, Logs logs, EndlessReplies endless) {
    private static final Parameter PHASE = new Parameter("phase", String.class, "Only this phase.");
    private static final Parameter ROUND = new Parameter("round", Integer.class, "This round of a loop, from 0.");
    private static final Parameter STATE = new Parameter("state", TaskState.class, "Only tasks in this state.");
    private static final Parameter FROM = new Parameter("from", Integer.class, "The index at which the page starts.");
    private static final Parameter FROM_PHASE =
            new Parameter("from_phase", String.class, "Without phase: the phase in which the page starts.");
    private static final Parameter INDEX =
            new Parameter("index", Integer.class, "Only this task of the phase, from 0.");
    private static final Parameter ATTEMPT = new Parameter("attempt", Integer.class, "Only this attempt, from 1.");
    private static final Parameter TAIL =
            new Parameter("tail", Integer.class, "Only this many last lines of each attempt.");
    private static final Parameter FOLLOW = new Parameter("follow", Boolean.class, "Go on until the tasks have ended.");

    /** The last lines of a reply of logs, one for each worker that could not be asked. */
    private record Missing(String worker, String error) {}

    List<Route> routes() {
        return List.of(
                Route.get(
                        "listTasks",
                        "/jobs/{job}/tasks",
                        "Tasks, by phase and index",
                        Reply.json(TaskStatus[].class),
                        this::tasks,
                        PHASE,
                        ROUND,
                        STATE,
                        FROM,
                        FROM_PHASE,
                        Call.LIMIT),
                Route.get(
                        "logs",
                        "/jobs/{job}/logs",
                        "What tasks printed: for each line an object with phase, round, index, attempt, worker and text; then one with worker and error for each that did not answer",
                        Reply.stream("application/x-ndjson", String.class),
                        this::logs,
                        PHASE,
                        INDEX,
                        ROUND,
                        ATTEMPT,
                        TAIL,
                        FOLLOW),
                Route.get(
                        "output",
                        "/jobs/{job}/output",
                        "A phase's output so far; by default that of the last without 'when'",
                        Reply.stream("text/plain; charset=utf-8", String.class),
                        this::output,
                        PHASE,
                        ROUND));
    }

    private void tasks(Call call) {
        TaskQuery query = new TaskQuery(
                call.text(PHASE),
                call.number(ROUND),
                Iterables.getOnlyElement(call.choices(STATE, List.of(TaskState.values())), null),
                Objects.requireNonNullElse(call.number(FROM), 0));
        String first = query.phase() != null ? query.phase() : call.text(FROM_PHASE);
        if (first == null && query.fromIndex() > 0) {
            throw new BadRequestResponse("from needs phase or from_phase");
        }
        Stream<TaskStatus> tasks = first == null
                ? connection.reads().tasks(call.job(), query)
                : connection.reads().tasksFrom(call.job(), query, first);
        call.replyPage(
                tasks.limit(call.limit() + 1L).toList(),
                next -> query.phase() == null
                        ? Map.of(FROM_PHASE, next.phase(), FROM, next.index())
                        : Map.of(FROM, next.index()));
    }

    private void logs(Call call) throws IOException {
        LogQuery query = new LogQuery(
                call.text(PHASE), call.number(INDEX), call.number(ROUND), call.number(ATTEMPT), call.number(TAIL));
        boolean follow = call.flag(FOLLOW);
        String job = connection.reads().status(call.job()).id();
        endless.send(call, out -> {
            LogPrinter printer = LogPrinter.asJson(out, follow, () -> !connection.lacksItsRun());
            List<MissingLogs> missing =
                    follow ? logs.follow(job, query, new Heartbeats(printer, out)) : logs.read(job, query, printer);
            for (MissingLogs worker : missing) {
                for (LogChunk stored : worker.lastLines()) {
                    printer.accept(stored);
                }
            }
            printer.finish();
            for (MissingLogs worker : missing) {
                out.write((Json.line(new Missing(worker.worker(), worker.reason())) + "\n").getBytes(UTF_8));
            }
        });
    }

    private void output(Call call) throws IOException {
        endless.send(call, out -> {
            PhaseOutput output = connection.reads().output(call.job(), call.text(PHASE), call.number(ROUND));
            call.context().header("Lockstep-Phase-State", Words.of(output.state()));
            // Without a length, a reader that speaks HTTP/1.0, as some proxies do, cannot tell a broken connection from
            // the end.
            output.size().ifPresent(call.context().res()::setContentLengthLong);
            output.writeTo(out);
        });
    }

    /** Finds out that the reader of a silent task has gone. */
    private static final class Heartbeats implements LogSink {
        private final LogSink sink;
        private final OutputStream out;
        private long due = System.nanoTime();

        Heartbeats(LogSink sink, OutputStream out) {
            this.sink = sink;
            this.out = out;
        }

        @Override
        public void accept(LogChunk chunk) throws IOException {
            sink.accept(chunk);
        }

        @Override
        public void onCaughtUp() throws IOException {
            sink.onCaughtUp();
            if (System.nanoTime() - due >= 0) {
                EndlessReplies.heartbeat(out);
                due = System.nanoTime() + EndlessReplies.HEARTBEAT.toNanos();
            }
        }

        @Override
        public boolean expectsMore() {
            return sink.expectsMore();
        }
    }
}
