package dev.lockstep.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Throwables;
import dev.lockstep.client.internal.Json;
import io.javalin.http.TooManyRequestsResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.io.EofException;

/**
 * Replies that are written as they are made, and may never end. Each has a thread that writes straight to its socket,
 * so nothing queues up for a slow reader: its thread waits, and then sends what is true by then.
 */
final class EndlessReplies {
    static final int AT_ONCE = 64;
    static final String EVENTS = "text/event-stream";

    /** Only a write can find out that a reader has gone. */
    static final Duration HEARTBEAT = Duration.ofSeconds(2);

    private final Semaphore open = new Semaphore(AT_ONCE);

    interface Body {
        void writeTo(OutputStream out) throws IOException, InterruptedException;
    }

    /** A body that does not reach its end has its connection broken off, so that it cannot pass for a whole one. */
    void send(Call call, Body body) throws IOException {
        if (!open.tryAcquire()) {
            throw new TooManyRequestsResponse(
                    "the dashboard already serves " + AT_ONCE + " streams; close one, or start another dashboard");
        }
        try {
            call.context().header("X-Accel-Buffering", "no");
            body.writeTo(call.context().res().getOutputStream());
        } catch (IOException | UncheckedIOException e) {
            if (!readerHasGone(e)) {
                throw e;
            }
            Errors.abort(call.context(), e);
        } catch (InterruptedException stopping) {
            Errors.abort(call.context(), stopping);
            Thread.currentThread().interrupt();
        } catch (Error e) {
            Errors.abort(call.context(), e);
            throw e;
        } finally {
            open.release();
        }
    }

    /** Jetty reports a closed socket, and one that has taken nothing for too long, in these ways. */
    private static boolean readerHasGone(Exception failure) {
        return Throwables.getCausalChain(failure).stream()
                .anyMatch(cause -> cause instanceof EofException
                        || cause instanceof ClosedChannelException
                        || cause instanceof TimeoutException);
    }

    static void event(OutputStream out, String name, Object data) throws IOException {
        write(out, "event: " + name + "\ndata: " + Json.line(data) + "\n\n");
    }

    /** An empty line means nothing, among events or among lines of JSON. */
    static void heartbeat(OutputStream out) throws IOException {
        write(out, "\n");
    }

    private static void write(OutputStream out, String text) throws IOException {
        out.write(text.getBytes(UTF_8));
        out.flush();
    }
}
