package dev.lockstep.dashboard;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;

/** Serves the pages' HTML, CSS, scripts and images from the resource folder {@code pages}. */
final class StaticFiles {
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

    private StaticFiles() {}

    static void serve(Call call, String name) throws IOException {
        String type = TYPES.get(name.replaceFirst("^[a-z-]+\\.", ""));
        try (InputStream content = type == null ? null : StaticFiles.class.getResourceAsStream("pages/" + name)) {
            if (content == null) {
                throw HttpStatusException.notFound("Not Found");
            }
            call.reply(type + "; charset=utf-8", content.readAllBytes());
        }
    }
}
