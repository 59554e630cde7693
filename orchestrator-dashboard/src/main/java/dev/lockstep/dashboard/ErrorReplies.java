package dev.lockstep.dashboard;

import com.google.common.base.Throwables;
import dev.lockstep.client.internal.Json;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.value.ClassifiedError;
import dev.lockstep.value.ErrorKind;
import dev.lockstep.value.InvalidArgumentException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpStatus;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.io.EofException;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns an exception into an HTTP status and a JSON body. */
final class ErrorReplies {
    private static final Logger LOG = LoggerFactory.getLogger(ErrorReplies.class);

    /** The body of every reply that is not a success. {@code problems} is empty unless a job file is invalid. */
    record Failure(String error, List<InvalidJobFileException.Problem> problems) {}

    /** Gives the same JSON body to requests that Jetty itself refuses, such as a URL that is too long. */
    static final class BeforeRouting extends ErrorHandler {
        @Override
        public boolean errorPageForMethod(String method) {
            return true;
        }

        @Override
        protected void generateResponse(
                Request request, Response response, int status, String message, Throwable cause, Callback callback) {
            response.getHeaders().put("Content-Type", Call.JSON);
            Content.Sink.write(response, true, Json.line(new Failure(message, List.of())) + "\n", callback);
        }
    }

    private ErrorReplies() {}

    /** Answers with the failure and completes the request. */
    static void send(Exception failure, Call call, Callback done) {
        boolean committed = call.response().isCommitted();
        ClassifiedError error = ClassifiedError.of(failure);
        int status = statusOf(error, call);
        if (status == HttpStatus.INTERNAL_SERVER_ERROR_500 && !(committed && clientHasGone(failure))) {
            LOG.error("cannot answer {} {}", call.request().getMethod(), Text.printable(call.path()), failure);
        }
        if (committed) {
            // The status has been sent. Jetty now aborts the connection, so the body does not look complete.
            done.failed(failure);
            return;
        }
        try {
            reply(status, body(failure, error), call);
            done.succeeded();
        } catch (IOException e) {
            done.failed(e);
        }
    }

    private static void reply(int status, Failure body, Call call) throws IOException {
        call.response().setStatus(status);
        call.response().getHeaders().remove("Content-Disposition");
        if (status == HttpStatus.UNAUTHORIZED_401 && call.path().equals("/")) {
            StaticFiles.serve(call, "locked.html");
        } else {
            call.reply(body);
        }
    }

    private static Failure body(Exception failure, ClassifiedError error) {
        if (error.exception() instanceof InvalidJobFileException invalid) {
            return new Failure(error.message(), invalid.problems());
        }
        // The wrapper around an I/O error says which stored data could not be decoded.
        return new Failure(
                error.kind() == ErrorKind.IO ? String.valueOf(failure.getMessage()) : error.message(), List.of());
    }

    /** Whether a write failed because the client closed its socket, or read nothing for too long. */
    private static boolean clientHasGone(Exception failure) {
        return (failure instanceof IOException || failure instanceof UncheckedIOException)
                && Throwables.getCausalChain(failure).stream()
                        .anyMatch(cause -> cause instanceof EofException
                                || cause instanceof ClosedChannelException
                                || cause instanceof TimeoutException);
    }

    private static int statusOf(ClassifiedError error, Call call) {
        if (error.exception() instanceof HttpStatusException http) {
            return http.status();
        }
        return switch (error.kind()) {
            case NO_SUCH_JOB -> HttpStatus.NOT_FOUND_404;
            case REFUSED, DATA_DELETED ->
                isConflict(error, call) ? HttpStatus.CONFLICT_409 : HttpStatus.BAD_REQUEST_400;
            case UNREACHABLE, FILES_UNAVAILABLE, FENCED, ACCESS_DENIED -> HttpStatus.SERVICE_UNAVAILABLE_503;
            case IO, INTERNAL -> HttpStatus.INTERNAL_SERVER_ERROR_500;
        };
    }

    /** A refused change to a named job, worker, schedule or gate is due to its state, unless a job file or an argument is invalid. */
    private static boolean isConflict(ClassifiedError error, Call call) {
        return !call.is(HttpMethod.GET)
                && !call.pathParameters().isEmpty()
                && !(error.exception() instanceof InvalidJobFileException)
                && !(error.exception() instanceof InvalidArgumentException);
    }
}
