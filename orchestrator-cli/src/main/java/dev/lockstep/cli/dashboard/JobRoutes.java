package dev.lockstep.cli.dashboard;

import com.google.common.net.UrlEscapers;
import dev.lockstep.cli.common.Assignments;
import dev.lockstep.cli.common.Connection;
import dev.lockstep.cli.dashboard.Route.Parameter;
import dev.lockstep.cli.dashboard.Route.Reply;
import dev.lockstep.client.JobState;
import dev.lockstep.client.JobStatus;
import dev.lockstep.client.internal.JobSummary;
import dev.lockstep.client.internal.Operations;
import dev.lockstep.client.internal.RequestResult;
import dev.lockstep.client.internal.Timeline;
import dev.lockstep.client.internal.WatchedValue;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.JobFile;
import io.javalin.http.BadRequestResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;

/** The API of jobs as a whole: listing, submitting, following and steering them. */
record JobRoutes(Connection connection, EndlessReplies endless) {
    private static final Parameter STATE = new Parameter("state", JobState[].class, "Only jobs in these states.");
    private static final Parameter OFFSET = new Parameter("offset", Integer.class, "How many jobs to leave out.");
    private static final Parameter ID =
            new Parameter("id", String.class, "The job's id. The same id twice is one job.");
    private static final Parameter PARAM =
            new Parameter("param", String[].class, "KEY=VALUE, for one of the job file's params.");
    private static final Parameter FORCE =
            new Parameter("force", Boolean.class, "Also run tasks with 'on_lost: fail' again.");

    record Submitted(String id) {}

    List<Route> routes() {
        return List.of(
                Route.get(
                        "listJobs",
                        "/jobs",
                        "Jobs, newest first",
                        Reply.json(JobSummary[].class),
                        this::list,
                        STATE,
                        OFFSET,
                        Call.LIMIT),
                Route.post(
                                "submit",
                                "/jobs",
                                "Submit a job",
                                new Reply(201, Call.JSON, Submitted.class),
                                this::submit,
                                ID,
                                PARAM)
                        .withJobFile(),
                Route.get(
                        "status",
                        "/jobs/{job}",
                        "A job's status",
                        Reply.json(JobStatus.class),
                        call -> call.reply(connection.reads().status(call.job()))),
                Route.get(
                        "watch",
                        "/jobs/{job}/events",
                        "A 'status' event now and at each change, until the job has ended",
                        Reply.stream(EndlessReplies.EVENTS, JobStatus.class),
                        this::watch),
                Route.get(
                        "timeline",
                        "/jobs/{job}/timeline",
                        "Who ran what, and when",
                        Reply.json(Timeline.class),
                        call -> call.reply(connection.reads().timeline(call.job()))),
                steering("cancel", "/cancel", "Stop a job's tasks, and end it", Operations::cancel),
                steering("pause", "/pause", "Start no more of a job's tasks", Operations::pause),
                steering("resume", "/resume", "Let a paused job go on", Operations::resume),
                steering("delete", "", "Delete a job that has ended", Operations::delete)
                        .asDelete(),
                Route.post(
                                "retry",
                                "/jobs/{job}/retry",
                                "Run what did not succeed; a body is the corrected job file",
                                Reply.json(RequestResult.class),
                                this::retry,
                                FORCE,
                                PARAM)
                        .withJobFile());
    }

    private Route steering(
            String name, String path, String summary, BiFunction<Operations, String, RequestResult> request) {
        return Route.post(
                name,
                "/jobs/{job}" + path,
                summary,
                Reply.json(RequestResult.class),
                call -> call.reply(request.apply(connection.operations(), call.job())));
    }

    private void list(Call call) {
        List<JobState> all = List.of(JobState.values());
        List<JobState> chosen = call.choices(STATE, all);
        int offset = Objects.requireNonNullElse(call.number(OFFSET), 0);
        call.replyPage(
                connection.reads().jobs(Set.copyOf(chosen.isEmpty() ? all : chosen), offset, call.limit() + 1),
                next -> Map.of(OFFSET, offset + call.limit()));
    }

    private void submit(Call call) {
        byte[] file = call.jobFile();
        if (file.length == 0) {
            throw new BadRequestResponse("send the job file, in YAML or JSON, as the request's body");
        }
        String id = connection.operations().submit(read(file, call), call.text(ID));
        call.context()
                .header(
                        "Location",
                        Route.PREFIX + "/jobs/"
                                + UrlEscapers.urlPathSegmentEscaper().escape(id));
        call.reply(new Submitted(id));
    }

    private void retry(Call call) {
        byte[] file = call.jobFile();
        if (file.length == 0 && !call.texts(PARAM).isEmpty()) {
            throw new BadRequestResponse("param needs the job file as the request's body");
        }
        call.reply(connection
                .operations()
                .retry(call.job(), file.length == 0 ? null : read(file, call), call.flag(FORCE)));
    }

    private static Submission read(byte[] file, Call call) {
        return JobFile.readDetached(
                new ByteArrayInputStream(file), "job.yaml", Assignments.parse(PARAM.name(), call.texts(PARAM)));
    }

    private void watch(Call call) throws IOException {
        endless.send(call, out -> {
            try (WatchedValue<JobStatus> live = connection.reads().watch(call.job())) {
                JobStatus sent = live.latest();
                EndlessReplies.event(out, "status", sent);
                while (!sent.state().isFinished()) {
                    if (live.next(EndlessReplies.HEARTBEAT).equals(sent)) {
                        EndlessReplies.heartbeat(out);
                    } else {
                        sent = live.latest();
                        EndlessReplies.event(out, "status", sent);
                    }
                }
            }
        });
    }
}
