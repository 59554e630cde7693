package dev.lockstep.cli.dashboard;

import dev.lockstep.client.internal.Json;
import dev.lockstep.client.internal.NoSuchJobException;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.store.tree.AccessDeniedException;
import dev.lockstep.store.tree.FencedException;
import dev.lockstep.store.tree.UnreachableException;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import io.javalin.http.HttpStatus;
import java.util.List;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.handler.ErrorHandler;
import org.eclipse.jetty.util.Callback;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one place where an exception becomes a status and a message. */
final class Errors {
    private static final Logger LOG = LoggerFactory.getLogger(Errors.class);

    /** The body of every reply that is not a success. Only a wrong job file has problems. */
    record Failure(String error, List<InvalidJobFileException.Problem> problems) {}

    /** Answers in the same form what Jetty refuses by itself, such as a URL that is too long. */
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

    private Errors() {}

    static void reply(Exception failure, Context context) {
        int status = statusOf(failure, context);
        if (status == HttpStatus.INTERNAL_SERVER_ERROR.getCode()) {
            LOG.error("cannot answer {} {}", context.method(), Text.printable(context.path()), failure);
        }
        if (context.res().isCommitted()) {
            // Too late for a status. A reply that just ended would pass for a whole one.
            abort(context, failure);
            return;
        }
        context.res().resetBuffer();
        context.res().setContentLengthLong(-1);
        context.status(status);
        if (status == HttpStatus.UNAUTHORIZED.getCode() && context.path().equals("/")) {
            StaticFiles.serve(context, "locked.html");
        } else {
            new Call(context)
                    .reply(new Failure(
                            String.valueOf(failure.getMessage()),
                            failure instanceof InvalidJobFileException invalid ? invalid.problems() : List.of()));
        }
    }

    /** Breaks the connection off, without the end that a whole reply has. */
    static void abort(Context context, Throwable cause) {
        ServletContextRequest.getServletContextRequest(context.req())
                .getServletChannel()
                .abort(cause);
    }

    private static int statusOf(Exception failure, Context context) {
        if (failure instanceof HttpResponseException http) {
            return http.getStatus();
        }
        if (failure instanceof NoSuchJobException) {
            return HttpStatus.NOT_FOUND.getCode();
        }
        if (failure instanceof RefusedException) {
            boolean aboutState = !context.method().equals(HandlerType.GET)
                    && !(failure instanceof InvalidJobFileException)
                    && !context.pathParamMap().isEmpty();
            return (aboutState ? HttpStatus.CONFLICT : HttpStatus.BAD_REQUEST).getCode();
        }
        if (failure instanceof UnreachableException
                || failure instanceof FencedException
                || failure instanceof AccessDeniedException) {
            return HttpStatus.SERVICE_UNAVAILABLE.getCode();
        }
        return HttpStatus.INTERNAL_SERVER_ERROR.getCode();
    }
}
