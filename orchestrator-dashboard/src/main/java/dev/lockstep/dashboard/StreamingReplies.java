package dev.lockstep.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.lockstep.client.internal.Json;
import dev.lockstep.coordination.ChangedPaths;
import dev.lockstep.store.Tokens;
import dev.lockstep.store.tree.Tree;
import dev.lockstep.value.Limits;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;

/**
 * Sends replies that are written as they are produced, and may never end. Writes block, so nothing is queued for a slow
 * client: its thread waits, and then sends the newest state.
 */
final class StreamingReplies {
    static final int MAX_OPEN = 64;
    static final String EVENTS = "text/event-stream";

    /** How often an idle stream writes something, because only a failed write shows that the client has gone. */
    static final Duration HEARTBEAT = Duration.ofSeconds(2);

    /** Until this much is written, or the body flushes, a failure can still be answered with an error status. */
    private static final int BUFFER_BYTES = 32 * Limits.KIB;

    private final Semaphore open = new Semaphore(MAX_OPEN);
    private final Tree tree;

    StreamingReplies(Tree tree) {
        this.tree = tree;
    }

    interface Body {
        void writeTo(OutputStream out) throws IOException, InterruptedException;
    }

    void send(Call call, Body body) throws IOException, InterruptedException {
        if (!open.tryAcquire()) {
            throw new HttpStatusException(
                    HttpStatus.TOO_MANY_REQUESTS_429,
                    "the dashboard already serves " + MAX_OPEN + " streams; close one, or start another dashboard");
        }
        String token = call.caller().token();
        try (ChangedPaths changes =
                new ChangedPaths(tree, List.of(Tokens.path(call.caller().name())))) {
            call.setHeader("X-Accel-Buffering", "no");
            OutputStream sink = Content.Sink.asOutputStream(call.response());
            OutputStream out = new BufferedOutputStream(
                    token == null ? sink : new RevocableStream(sink, new Tokens(tree), token, changes), BUFFER_BYTES);
            body.writeTo(out);
            // Not closed after a failure: closing tells the client that the body is complete.
            out.close();
        } finally {
            open.release();
        }
    }

    static void event(OutputStream out, String name, Object data) throws IOException {
        write(out, "event: " + name + "\ndata: " + Json.line(data) + "\n\n");
    }

    /** Writes an empty line, which clients ignore both between events and between lines of JSON. */
    static void heartbeat(OutputStream out) throws IOException {
        write(out, "\n");
    }

    private static void write(OutputStream out, String text) throws IOException {
        out.write(text.getBytes(UTF_8));
        out.flush();
    }
}
