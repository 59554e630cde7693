package dev.lockstep.dashboard;

import static java.util.Objects.requireNonNull;

import dev.lockstep.client.internal.PoolView;
import dev.lockstep.client.internal.RequestResult;
import dev.lockstep.client.internal.ScheduleRuns;
import dev.lockstep.client.internal.ScheduleView;
import dev.lockstep.dashboard.Route.Parameter;
import dev.lockstep.dashboard.Route.Reply;
import dev.lockstep.store.Pools;
import dev.lockstep.value.Assignments;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** The routes that steer single tasks, live jobs, pools and the runs of schedules. */
record SteeringRoutes(Backend backend) {
    private static final Parameter PHASE = new Parameter("phase", String.class, "The phase.");
    private static final Parameter INDEX = new Parameter("index", Integer[].class, "A task's index, from 0.");
    private static final Parameter FORCE =
            new Parameter("force", Boolean.class, "Also restart tasks with 'on_lost: fail'.");
    private static final Parameter SET =
            new Parameter("set", String[].class, "KEY=VALUE, for priority, parallel, per_worker or allow_failures.");
    private static final Parameter SIZE = new Parameter("size", Integer.class, "How many tasks may run at once.");
    private static final Parameter FROM =
            new Parameter("from", String.class, "The first slot: a time, a date or a duration ago.");
    private static final Parameter TO = new Parameter("to", String.class, "The last slot, likewise.");
    private static final Parameter PARALLEL = new Parameter("parallel", Integer.class, "How many runs at once (1).");

    record Removed(String removed) {}

    List<Route> routes() {
        return Stream.of(ofJobs(), ofPools(), ofSchedules())
                .flatMap(List::stream)
                .toList();
    }

    private List<Route> ofJobs() {
        Reply result = Reply.json(RequestResult.class);
        return List.of(
                Route.post(
                                "cancelTasks",
                                "/jobs/{job}/tasks/cancel",
                                "Stop tasks, which then count as failed",
                                result,
                                this::cancelTasks,
                                PHASE,
                                INDEX)
                        .forOperators(),
                Route.post(
                                "restartTasks",
                                "/jobs/{job}/tasks/restart",
                                "Run running or failed tasks again",
                                result,
                                this::restartTasks,
                                PHASE,
                                INDEX,
                                FORCE)
                        .forOperators(),
                Route.post(
                                "set",
                                "/jobs/{job}/set",
                                "Change keys of a live job, in one phase or in all",
                                result,
                                this::set,
                                PHASE,
                                SET)
                        .forOperators());
    }

    private List<Route> ofPools() {
        return List.of(
                Route.get(
                        "listPools",
                        "/pools",
                        "Pools, by name",
                        Reply.json(PoolView[].class),
                        call -> call.reply(backend.reads().pools())),
                Route.post(
                                "setPool",
                                "/pools/{name}",
                                "Make a pool, or change its size",
                                Reply.json(PoolView.class),
                                this::setPool,
                                SIZE)
                        .forOperators(),
                Route.post("deletePool", "/pools/{name}", "Delete a pool", Reply.json(Removed.class), this::deletePool)
                        .asDelete()
                        .forOperators());
    }

    private List<Route> ofSchedules() {
        return List.of(
                Route.post(
                                "runSchedule",
                                "/schedules/{name}/run",
                                "Start a run now",
                                new Reply(201, Call.JSON, JobRoutes.Submitted.class),
                                this::run)
                        .forOperators(),
                // A backfill chooses the input of any number of runs.
                Route.post(
                        "backfill",
                        "/schedules/{name}/backfill",
                        "Start a run for each past slot",
                        Reply.json(ScheduleRuns.Planned.class),
                        this::backfill,
                        FROM,
                        TO,
                        PARALLEL),
                Route.post(
                                "cancelBackfill",
                                "/schedules/{name}/backfill",
                                "Start no more runs of a backfill",
                                Reply.json(ScheduleView.class),
                                this::cancelBackfill)
                        .asDelete()
                        .forOperators());
    }

    private void cancelTasks(Call call) throws IOException {
        call.reply(backend.operations(call)
                .cancelTasks(
                        call.job(), call.query().required(PHASE), call.query().numbers(INDEX)));
    }

    private void restartTasks(Call call) throws IOException {
        call.reply(backend.operations(call)
                .restartTasks(
                        call.job(),
                        call.query().required(PHASE),
                        call.query().numbers(INDEX),
                        call.query().flag(FORCE)));
    }

    private void set(Call call) throws IOException {
        call.reply(backend.operations(call)
                .set(
                        call.job(),
                        call.query().text(PHASE),
                        Assignments.parse(SET.name(), call.query().texts(SET))));
    }

    private void setPool(Call call) throws IOException {
        call.query().required(SIZE);
        new Pools(backend.tree()).set(call.name(), requireNonNull(call.query().number(SIZE)));
        call.reply(backend.reads().pool(call.name()));
    }

    private void deletePool(Call call) throws IOException {
        call.reply(ClusterRoutes.change(
                call,
                name -> {
                    new Pools(backend.tree()).delete(name);
                    return new Removed(name);
                },
                () -> backend.reads().pools().stream().map(PoolView::name)));
    }

    private void run(Call call) throws IOException {
        JobRoutes.replySubmitted(call, onSchedule(call, backend.operations(call).scheduleRuns()::run));
    }

    private void backfill(Call call) throws IOException {
        String from = call.query().required(FROM);
        String to = call.query().required(TO);
        int parallel = Objects.requireNonNullElse(call.query().number(PARALLEL), 1);
        call.reply(
                onSchedule(call, name -> backend.operations(call).scheduleRuns().backfill(name, from, to, parallel)));
    }

    private void cancelBackfill(Call call) throws IOException {
        call.reply(onSchedule(call, name -> {
            backend.operations(call).scheduleRuns().cancelBackfill(name);
            return backend.reads().schedule(name);
        }));
    }

    private <T> T onSchedule(Call call, Function<String, T> change) {
        return ClusterRoutes.change(
                call, change, () -> backend.reads().schedules().stream().map(ScheduleView::name));
    }
}
