package dev.lockstep.cli.dashboard;

import dev.lockstep.cli.Connection;
import dev.lockstep.cli.dashboard.Route.Reply;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.client.internal.ScheduleView;
import dev.lockstep.client.internal.WorkerView;
import dev.lockstep.connection.Servers;
import dev.lockstep.coordination.Gate;
import dev.lockstep.coordination.Locks;
import dev.lockstep.job.RefusedException;
import dev.lockstep.store.Tree;
import io.javalin.http.NotFoundResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** The API of everything but jobs: workers, schedules, gates, locks, and news of any change. */
record ClusterRoutes(Connection connection, EndlessReplies endless) {
    /** A busy cluster changes thousands of times a second, and each event makes a page read again. */
    private static final Duration BETWEEN_EVENTS = Duration.ofMillis(250);

    /**
     * What the dashboard looks at.
     *
     * @param readOnly whether it is local state on which no run is going
     * @param now the server's clock, for a browser whose own is wrong
     */
    record Source(String address, boolean local, boolean connected, boolean readOnly, Instant now) {}

    record Drain(String name, boolean drained) {}

    record GateState(String name, boolean open) {}

    List<Route> routes() {
        return List.of(
                Route.get(
                        "events",
                        "/events",
                        "A 'change' event now and whenever anything may have changed; otherwise a 'heartbeat'",
                        Reply.stream(EndlessReplies.EVENTS, Source.class),
                        this::events),
                Route.get(
                        "listWorkers",
                        "/workers",
                        "Workers, by name",
                        Reply.json(WorkerView[].class),
                        call -> call.reply(connection.reads().workers())),
                change(
                        "drain",
                        "/workers/{name}/drain",
                        "Let a worker finish its tasks, and give it no more",
                        Drain.class,
                        (operations, name) -> {
                            operations.drain(name);
                            return new Drain(name, true);
                        }),
                change(
                        "undrain",
                        "/workers/{name}/undrain",
                        "Give a worker tasks again",
                        Drain.class,
                        (operations, name) -> {
                            operations.undrain(name);
                            return new Drain(name, false);
                        }),
                Route.get(
                        "listSchedules",
                        "/schedules",
                        "Schedules, by name",
                        Reply.json(ScheduleView[].class),
                        call -> call.reply(connection.reads().schedules())),
                change(
                        "pauseSchedule",
                        "/schedules/{name}/pause",
                        "Start no jobs from a schedule",
                        ScheduleView.class,
                        (operations, name) -> {
                            operations.pauseSchedule(name);
                            return connection.reads().schedule(name);
                        }),
                change(
                        "resumeSchedule",
                        "/schedules/{name}/resume",
                        "Start jobs from a schedule again",
                        ScheduleView.class,
                        (operations, name) -> {
                            operations.resumeSchedule(name);
                            return connection.reads().schedule(name);
                        }),
                Route.get(
                        "listGates",
                        "/gates",
                        "The gates that are closed",
                        Reply.json(Gate.Closed[].class),
                        call -> call.reply(Gate.list(connection.tree()))),
                change(
                        "openGate",
                        "/gates/{name}/open",
                        "Open a gate, whoever closed it",
                        GateState.class,
                        (operations, name) -> {
                            new Gate(connection.session(), name).open();
                            return new GateState(name, true);
                        }),
                Route.get(
                        "listLocks",
                        "/locks",
                        "The locks that are held",
                        Reply.json(Locks.Held[].class),
                        call -> call.reply(new Locks(connection.tree()).list())));
    }

    private <T> Route change(
            String name, String path, String summary, Class<T> type, BiFunction<Operations, String, T> change) {
        return Route.post(name, path, summary, Reply.json(type), call -> {
            try {
                call.reply(change.apply(JobRoutes.operations(connection), call.name()));
            } catch (RefusedException e) {
                throw isListed(path, call.name()) ? e : new NotFoundResponse(String.valueOf(e.getMessage()));
            }
        });
    }

    private boolean isListed(String path, String name) {
        Stream<String> names = path.startsWith("/workers")
                ? connection.reads().workers().stream().map(WorkerView::name)
                : connection.reads().schedules().stream().map(ScheduleView::name);
        return names.anyMatch(name::equals);
    }

    private void events(Call call) {
        endless.send(call, out -> {
            BlockingQueue<Boolean> bell = new ArrayBlockingQueue<>(1);
            Tree.Watch changes = connection.reads().onChange(() -> bell.offer(true));
            try (changes) {
                for (boolean changed = true; ; ) {
                    EndlessReplies.event(out, changed ? "change" : "heartbeat", source());
                    Thread.sleep(BETWEEN_EVENTS.toMillis());
                    changed = bell.poll(EndlessReplies.HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS) != null;
                }
            }
        });
    }

    private Source source() {
        return new Source(
                connection.address().connectString(),
                connection.address().servers() instanceof Servers.Local,
                connection.session().isConnected(),
                connection.lacksItsRun(),
                Instant.ofEpochMilli(System.currentTimeMillis()));
    }
}
