package dev.lockstep.cli.dashboard;

import static dev.lockstep.cli.dashboard.Dashboard.API;
import static dev.lockstep.cli.dashboard.Dashboard.send;
import static dev.lockstep.cli.harness.WorkerSetup.coordinator;
import static dev.lockstep.cli.harness.WorkerSetup.worker;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.lockstep.cli.dashboard.Dashboard.Reply;
import dev.lockstep.cli.harness.InProcessCluster;
import dev.lockstep.cli.harness.Sandbox;
import dev.lockstep.cli.harness.TestJob;
import dev.lockstep.client.JobState;
import dev.lockstep.dashboard.DashboardServer;
import dev.lockstep.store.Jobs;
import dev.lockstep.store.tree.Op;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.Socket;
import java.net.URI;
import java.net.URL;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ApiIT {
    private static final String BLOCKED_JOB = "phases: [{name: hold, run: await go}]";

    @RegisterExtension
    static final InProcessCluster CLUSTER = new InProcessCluster();

    private static Dashboard api;

    @BeforeAll
    static void start() throws Exception {
        CLUSTER.startAgents(coordinator("boss"), worker("a/b ü", 4));
        api = Dashboard.start(CLUSTER);
    }

    @Test
    void everyRouteButTheHealthCheckNeedsTheToken() {
        JsonNode paths = api.get("/openapi.json").is(200).json().path("paths");
        assertThat(paths.size()).isGreaterThan(15);
        paths.forEachEntry((path, methods) ->
                methods.forEachEntry((method, operation) -> send(api.withoutToken(path.replaceAll("\\{\\w+}", "x"))
                                .header("Authorization", "Bearer wrong")
                                .method(method.toUpperCase(Locale.ROOT), BodyPublishers.noBody()))
                        .isRefused(401, "needs the token")));
        for (String path : List.of(
                "/",
                "/?token=wrong",
                "/assets/app.js",
                API + "/openapi.json",
                API + "/jobs?token=" + api.token(),
                "/healthz/../api/v1/jobs")) {
            send(api.withoutToken(path)).is(401);
        }
        assertThat(send(api.withoutToken("/healthz")).is(200).body()).isEqualTo("ok\n");
    }

    @Test
    void theLinksCookieWorksFromTheDashboardsOwnOriginOnly() {
        String header = send(api.withoutToken("/?token=" + api.token()))
                .is(200)
                .headers()
                .firstValue("Set-Cookie")
                .orElseThrow();
        assertThat(header).contains("HttpOnly", "SameSite=Strict");
        String cookie = header.substring(0, header.indexOf(';'));

        send(api.withoutToken(API + "/jobs").headers("Cookie", cookie, "Origin", api.url()))
                .is(200);
        for (String origin : List.of("http://127.0.0.1:1", "https://example.com", "null")) {
            send(api.withToken(API + "/jobs?id=forged")
                            .headers("Cookie", cookie, "Origin", origin)
                            .POST(BodyPublishers.ofString(BLOCKED_JOB)))
                    .isRefused(403, "another origin");
        }
        send(api.withoutToken(API + "/jobs").headers("Cookie", cookie, "Sec-Fetch-Site", "same-site"))
                .is(403);
        api.get("/jobs/forged").is(404);
    }

    @Test
    void artifactsAreListedInPagesAndDownloaded() {
        TestJob job = CLUSTER.submit("kept", """
        phases:
          - name: make
            count: 2
            artifacts: true
            run: cd "$LOCKSTEP_ARTIFACTS"; mkdir d; echo $LOCKSTEP_INDEX > 'd/a "b"&.html'
        """).succeeds();
        String artifacts = "/jobs/" + job.id() + "/artifacts";
        Reply first = api.get(artifacts + "?limit=3").is(200);
        assertThat(first.json().findValuesAsText("name")).containsExactly("d", "d/a \"b\"&.html", "d");
        String next = first.headers().firstValue("Link").orElseThrow();
        assertThat(api.get(next.substring(1 + API.length(), next.indexOf('>'))).json())
                .hasToString(
                        "[{\"index\":1,\"name\":\"d/a \\\"b\\\"&.html\",\"folder\":false,\"bytes\":2,\"executable\":false}]");

        String artifact = "/jobs/" + job.id() + "/artifact?index=1&name=";
        Reply file = api.get(artifact + "d/a%20%22b%22%26.html").is(200);
        assertThat(file.body()).isEqualTo("1\n");
        assertThat(file.headers().firstValue("Content-Type")).hasValue("application/octet-stream");
        assertThat(file.headers().firstValue("Content-Disposition"))
                .hasValue("attachment; filename*=UTF-8''a%20%22b%22%26.html");
        api.get(artifact + "../key").isRefused(404, "has kept no file named ../key");
        api.get(artifact + "d").is(404);
        api.get(artifacts + "?phase=other").isRefused(400, "has no phase 'other'");
    }

    @Test
    void aSubmittedJobReadsTheSameAsThroughTheCommands() {
        String yaml = """
            params: {WORD: }
            phases:
              - name: say
                count: 2
                run: echo "said $WORD"; echo "$WORD $LOCKSTEP_INDEX" >> "$LOCKSTEP_OUTPUT"
            """;
        Reply created = api.post("/jobs?id=greeting&param=WORD%3Dgr%C3%BC%C3%9F%26", yaml)
                .is(201);
        assertThat(created.headers().firstValue("Location")).hasValue(API + "/jobs/greeting");
        assertThat(api.post("/jobs?id=greeting&param=WORD%3Dother", yaml).json())
                .isEqualTo(created.json());
        TestJob job = CLUSTER.job("greeting", "greeting").succeeds();

        assertThat(api.get("/jobs/greeting").json())
                .isEqualTo(job.command("status", "-o", "json").json());
        assertThat(api.get("/jobs/greeting/tasks").json())
                .isEqualTo(job.command("tasks", "-o", "json").json());
        assertThat(api.get("/workers").json())
                .isEqualTo(CLUSTER.command("workers", "-o", "json").json());
        assertThat(api.get("/jobs/greeting/output").body()).isEqualTo("grüß& 0\ngrüß& 1\n");
        assertThat(api.get("/jobs/greeting/logs").body())
                .contains("said grüß&")
                .isEqualTo(job.command("logs", "-o", "json").out());

        send(api.withToken(API + "/jobs/greeting").DELETE()).is(200);
        api.get("/jobs/greeting").isRefused(404, "greeting");
    }

    @Test
    void followingTheLinksGivesEveryTaskOnce() {
        TestJob job = CLUSTER.submit(
                        "paged",
                        "phases: [{name: a, count: 5, run: [/bin/true]}, {name: b, count: 4, run: [/bin/true]}]")
                .succeeds();

        List<JsonNode> pages = new ArrayList<>();
        for (Optional<String> next = Optional.of(API + "/jobs/paged/tasks?limit=3"); next.isPresent(); ) {
            Reply page = send(api.withToken(next.get())).is(200);
            pages.add(page.json());
            next = page.headers().firstValue("Link").map(link -> link.substring(1, link.indexOf('>')));
        }

        assertThat(pages).hasSize(3);
        assertThat(pages.stream().flatMap(JsonNode::valueStream))
                .containsExactlyElementsOf(job.command("tasks", "-o", "json").json());
    }

    @Test
    void aJobsEventsEndWithTheJob() throws IOException {
        TestJob job = CLUSTER.submit("followed", BLOCKED_JOB).await(status -> status.state() == JobState.RUNNING);

        try (BufferedReader events = new BufferedReader(
                new InputStreamReader(api.stream("/jobs/followed/events").body(), UTF_8))) {
            assertThat(events.readLine()).isEqualTo("event: status");
            assertThat(events.readLine()).contains("\"state\":\"running\"");
            job.touch("go");
            assertThat(events.lines().filter(line -> line.startsWith("data: ")))
                    .last()
                    .asString()
                    .contains("\"state\":\"succeeded\"")
                    .doesNotContain("\"state\":\"running\"");
        }
    }

    @Test
    void controlsJobsAndWorkers() {
        TestJob job = CLUSTER.submit("steered", BLOCKED_JOB);

        api.post("/jobs/steered/pause").is(200);
        assertThat(job.status().state()).isEqualTo(JobState.PAUSED);
        api.post("/jobs/steered/resume").is(200);
        api.post("/jobs/steered/retry").is(409);
        api.post("/jobs/steered/cancel").is(200);
        job.endsAs(JobState.CANCELLED);

        api.post("/workers/a%2Fb%20%C3%BC/drain").is(200);
        api.post("/jobs/steered/retry", "phases: [{name: hold, run: [/bin/true]}]")
                .is(200);
        job.awaitWaiting("drained");
        api.post("/workers/a%2Fb%20%C3%BC/undrain").is(200);
        job.succeeds();
    }

    @Test
    void aJobCannotMakeTheServerReadItsOwnFiles() {
        Path secret = CLUSTER.write("secret.txt", "for the server's eyes\n");
        String jobs = api.get("/jobs").body();

        api.post("/jobs", "files: [%s]\nphases: [{name: a, run: cat secret.txt}]".formatted(secret))
                .isRefused(400, "files");
        for (String path : List.of("secret.txt", secret.toString(), "$FILE")) {
            api.post(
                            "/jobs",
                            "params: {FILE: secret.txt}\nphases: [{name: a, items_file: %s, run: env}]".formatted(path))
                    .isRefused(400, "items_file");
        }
        assertThat(api.get("/jobs").body()).isEqualTo(jobs);
    }

    @Test
    void aBadRequestGetsAnErrorThatNamesTheProblem() {
        JsonNode problems = api.post("/jobs", "phases: [{name: a, run: x, retrys: 1, count: many}]")
                .is(400)
                .json()
                .path("problems");
        assertThat(problems).hasSize(2);
        assertThat(problems.toString()).contains("retries", "many");

        api.post("/jobs").isRefused(400, "the request's body");
        api.post("/jobs", "#".repeat(Limits.JOB_FILE_BYTES + 1)).isRefused(413, "4 MiB");
        api.get("/jobs?stat=failed").isRefused(400, "unknown parameter 'stat'");
        api.get("/jobs?state=odd").isRefused(400, "takes one of");
        api.get("/jobs?limit=1001").isRefused(400, "from 1 to 1000");
        api.post("/workers/nobody/drain").isRefused(404, "nobody");
        api.get("/jobs/x/cancel").is(405);
        send(api.withToken("/assets/..%2FPages.class")).is(404);
    }

    /** curl sends these as they are typed, which the JDK's server would refuse. */
    @Test
    void aQueryMayHaveUnescapedPunctuation() throws IOException {
        HttpURLConnection request =
                (HttpURLConnection) new URL(api.url() + API + "/jobs?state=a|{b}^").openConnection();
        request.setRequestProperty("Authorization", "Bearer " + api.token());

        assertThat(request.getResponseCode()).isEqualTo(400);
        assertThat(request.getErrorStream()).asString(UTF_8).contains("not 'a|{b}^'");
    }

    /** The server closes such a connection, so a client that was not told would lose its next request. */
    @Test
    void aReplyBeforeTheBodyHasArrivedAnnouncesThatTheConnectionCloses() throws IOException {
        URI server = URI.create(api.url());
        try (Socket socket = new Socket(server.getHost(), server.getPort())) {
            socket.getOutputStream()
                    .write("POST /api/v1/jobs HTTP/1.1\r\nHost: here\r\nContent-Length: 9\r\n\r\n".getBytes(UTF_8));

            assertThat(socket.getInputStream())
                    .asString(UTF_8)
                    .startsWith("HTTP/1.1 401")
                    .contains("Connection: close");
        }
    }

    /** Schemas are named after records, so renaming one would rename a class in every generated client. */
    @Test
    void schemasKeepTheirReleasedNames() {
        assertThat(api.get("/openapi.json").json().at("/components/schemas").fieldNames())
                .toIterable()
                .contains(("Attempt Closed Crowd Drain Failure GateState Held JobStatus JobSummary Member Phase "
                                + "PhaseStatus Problem Progress Receipt ScheduleView Source Submitted TaskStatus Timeline Warning WorkerView")
                        .split(" "));
    }

    @Test
    void streamsAreLimitedAndADisconnectFreesOne() throws IOException {
        List<HttpResponse<InputStream>> streams = Stream.generate(() -> api.stream("/events"))
                .limit(DashboardServer.MAX_STREAMS + 1)
                .toList();
        assertThat(streams).extracting(HttpResponse::statusCode).startsWith(200).endsWith(429);
        api.get("/jobs").is(200);

        for (HttpResponse<InputStream> stream : streams) {
            stream.body().close();
        }
        Sandbox.eventually("a free stream")
                .untilAsserted(() -> api.get("/jobs/none/output").is(404));
    }

    @Test
    void repliesAreAsTheOpenApiDescriptionSays() {
        CLUSTER.submit(
                        "described",
                        "phases: [{name: a, items: [x], run: exit 3}, {name: b, when: always, lock: held, run: await"
                                + " go}]")
                .await(status -> !status.phases().get(1).runningTasks().isEmpty());
        CLUSTER.command("gate", "close", "shut").succeeds();
        Path yearly = CLUSTER.write("yearly.yaml", "schedule: {cron: 0 0 29 2 *}\n" + BLOCKED_JOB);
        CLUSTER.command("schedule", "add", yearly.toString()).succeeds();
        JsonNode description = api.get("/openapi.json").json();

        for (String path : List.of(
                "/jobs",
                "/jobs/{job}",
                "/jobs/{job}/tasks",
                "/jobs/{job}/timeline",
                "/workers",
                "/schedules",
                "/gates",
                "/locks")) {
            ObjectNode schema = description
                    .path("paths")
                    .path(API + path)
                    .at("/get/responses/200/content/application~1json/schema")
                    .deepCopy();
            schema.set("components", description.path("components"));
            JsonNode reply = api.get(path.replace("{job}", "described")).is(200).json();
            assertThat(reply).as(path).isNotEmpty();
            assertThat(SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                            .getSchema(schema)
                            .validate(reply))
                    .as(path)
                    .isEmpty();
        }
        CLUSTER.write("described/go", "");
    }

    @Test
    void aTruncatedOutputNeverLooksComplete() throws Exception {
        TestJob job = CLUSTER.submit("cut", "phases: [{name: a, count: 2, run: 'seq 100000 > $LOCKSTEP_OUTPUT'}]")
                .succeeds();
        Reply whole = api.get("/jobs/cut/output").is(200);
        assertThat(whole.headers().firstValueAsLong("Content-Length"))
                .hasValue(whole.body().length());
        assertThat(whole.headers().firstValue("Lockstep-Phase-State")).hasValue("succeeded");
        Tree tree = CLUSTER.tree();
        Jobs jobs = new Jobs(tree);
        String run =
                Jobs.path(jobs.endedRuns(jobs.withId(job.id()).orElseThrow().number())
                        .get(0)
                        .runId());

        tree.commit(List.of(Op.delete(run + "/" + Iterables.getLast(tree.children(run)))));
        assertThatThrownBy(() -> api.get("/jobs/cut/output")).hasCauseInstanceOf(IOException.class);

        tree.commit(List.of(Op.update(run + "/0", Bytes.of("{nonsense"))));
        api.get("/jobs/cut/output").isRefused(500, "damaged");

        tree.commit(List.of(Op.delete(run + "/0")));
        api.get("/jobs/cut/output").isRefused(400, "incomplete");
        job.command("output").isRefused("incomplete");
    }
}
