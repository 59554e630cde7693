package dev.lockstep.cli.dashboard;

import io.javalin.http.Context;
import io.javalin.http.NotFoundResponse;
import java.io.InputStream;
import java.util.Map;

/** The files of the pages, which lie beside this class. */
final class StaticFiles {
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

    private StaticFiles() {}

    static void serve(Context context, String name) {
        String type = TYPES.get(name.replaceFirst("^[a-z-]+\\.", ""));
        InputStream content = type == null ? null : StaticFiles.class.getResourceAsStream("pages/" + name);
        if (content == null) {
            throw new NotFoundResponse();
        }
        context.contentType(type + "; charset=utf-8").result(content);
    }
}
