package dev.lockstep.cli.dashboard;

import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import java.io.IOException;
import java.util.List;

/**
 * An operation of the API. Routing, the check of its parameters and the OpenAPI description are all made from this.
 *
 * @param name its OpenAPI {@code operationId}
 * @param takesJobFile whether the request's body is read
 */
record Route(
        String name,
        HandlerType method,
        String path,
        String summary,
        List<Parameter> parameters,
        boolean takesJobFile,
        Reply reply,
        Action action) {
    static final String PREFIX = "/api/v1";

    /** A query parameter. Its type is String, Integer, Boolean, an enum or an array of those, which may be repeated. */
    record Parameter(String name, Class<?> type, String description) {}

    /** What a success is: for a stream, the type is that of each event or line. */
    record Reply(int status, String mediaType, Class<?> type) {
        static Reply json(Class<?> type) {
            return new Reply(200, Call.JSON, type);
        }

        static Reply stream(String mediaType, Class<?> type) {
            return new Reply(200, mediaType, type);
        }
    }

    interface Action {
        void run(Call call) throws IOException, InterruptedException;
    }

    static Route get(String name, String path, String summary, Reply reply, Action action, Parameter... parameters) {
        return new Route(name, HandlerType.GET, path, summary, List.of(parameters), false, reply, action);
    }

    static Route post(String name, String path, String summary, Reply reply, Action action, Parameter... parameters) {
        return new Route(name, HandlerType.POST, path, summary, List.of(parameters), false, reply, action);
    }

    Route withJobFile() {
        return new Route(name, method, path, summary, parameters, true, reply, action);
    }

    Route asDelete() {
        return new Route(name, HandlerType.DELETE, path, summary, parameters, takesJobFile, reply, action);
    }

    String fullPath() {
        return PREFIX + path;
    }

    void handle(Context context) throws IOException, InterruptedException {
        Call call = new Call(context);
        call.allowOnly(parameters);
        context.status(reply.status()).contentType(reply.mediaType());
        action.run(call);
    }
}
