package dev.lockstep.cli.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import dev.lockstep.cli.harness.Result;
import dev.lockstep.cli.harness.Running;
import dev.lockstep.cli.harness.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A {@code lockstep dashboard} process, and requests to it. */
record Dashboard(Running process, String url, String token, String link) {
    static final String API = "/api/v1";
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    record Reply(int status, HttpHeaders headers, String body) {
        Reply is(int expected) {
            assertThat(status).as(body).isEqualTo(expected);
            return this;
        }

        void isRefused(int expected, String words) {
            assertThat(is(expected).json().path("error").asText()).contains(words);
        }

        JsonNode json() {
            return new Result("a request", 0, body, "").json();
        }
    }

    static Dashboard start(Sandbox sandbox, String... options) {
        return startOn(0, sandbox, options);
    }

    static Dashboard startOn(int port, Sandbox sandbox, String... options) {
        Running process = sandbox.start(
                Lists.asList("dashboard", "--listen=127.0.0.1:" + port, options).toArray(String[]::new));
        String link = process.awaitText("?token=").out().strip().replace("The dashboard is ready at ", "");
        Matcher kept = Pattern.compile("(\\S+) \\(.* the text of (.*)\\)").matcher(link);
        if (kept.matches()) {
            link = kept.group(1) + "/?token=" + sandbox.read(kept.group(2)).strip();
        }
        String[] parts = link.split("/\\?token=");
        return new Dashboard(process, parts[0], parts[1], link);
    }

    Reply get(String path) {
        return send(withToken(API + path));
    }

    Reply post(String path) {
        return post(path, "");
    }

    Reply post(String path, String body) {
        return send(withToken(API + path).POST(BodyPublishers.ofString(body)));
    }

    /** Returns once the headers have come. */
    HttpResponse<InputStream> stream(String path) {
        return send(withToken(API + path), BodyHandlers.ofInputStream());
    }

    HttpRequest.Builder withToken(String path) {
        return withoutToken(path).header("Authorization", "Bearer " + token);
    }

    HttpRequest.Builder withoutToken(String path) {
        return HttpRequest.newBuilder(URI.create(url + path)).timeout(Sandbox.TIMEOUT);
    }

    static Reply send(HttpRequest.Builder request) {
        HttpResponse<String> response = send(request, BodyHandlers.ofString());
        return new Reply(response.statusCode(), response.headers(), response.body());
    }

    private static <T> HttpResponse<T> send(HttpRequest.Builder request, BodyHandler<T> body) {
        try {
            return HTTP.send(request.build(), body);
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
