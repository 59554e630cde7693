package dev.lockstep.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.lockstep.dashboard.Route.Action;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** Finds the action for a request's method and path. A path is split before it is decoded, so a name may contain '/'. */
final class Router {
    record Match(Action action, Map<String, String> pathParameters) {}

    private record Entry(HttpMethod method, List<String> template, Action action) {}

    private final List<Entry> entries = new ArrayList<>();

    /** A segment of the template in braces, such as <code>{job}</code>, matches any segment that is not empty. */
    void add(HttpMethod method, String template, Action action) {
        entries.add(new Entry(method, segments(template), action));
    }

    /** Refuses an unknown path with 404, and a known path with the wrong method with 405. */
    Match find(String method, String path) {
        List<String> segments = segments(path);
        List<HttpMethod> otherMethods = new ArrayList<>();
        for (Entry entry : entries) {
            Map<String, String> parameters = match(entry.template(), segments);
            if (parameters != null) {
                if (entry.method().asString().equals(method)) {
                    return new Match(entry.action(), parameters);
                }
                otherMethods.add(entry.method());
            }
        }
        if (method.equals("HEAD") && otherMethods.contains(HttpMethod.GET)) {
            // The GET action is not run, because it may be a stream that never ends.
            return new Match(head -> head.reply(Call.TEXT, new byte[0]), Map.of());
        }
        throw otherMethods.isEmpty()
                ? HttpStatusException.notFound("Endpoint " + method + " " + path + " not found")
                : new HttpStatusException(HttpStatus.METHOD_NOT_ALLOWED_405, "Method Not Allowed");
    }

    /** One trailing slash is ignored. */
    private static List<String> segments(String path) {
        return Splitter.on('/').splitToList(path.endsWith("/") ? path.substring(0, path.length() - 1) : path);
    }

    private static @Nullable Map<String, String> match(List<String> template, List<String> segments) {
        if (template.size() != segments.size()) {
            return null;
        }
        Map<String, String> parameters = new HashMap<>();
        for (int i = 0; i < template.size(); i++) {
            String expected = template.get(i);
            String given = segments.get(i);
            if (expected.startsWith("{") && !given.isEmpty()) {
                parameters.put(expected.substring(1, expected.length() - 1), decode(given));
            } else if (!expected.equals(given)) {
                return null;
            }
        }
        return parameters;
    }

    private static String decode(String segment) {
        try {
            // A plus sign means a space only in a query.
            return URLDecoder.decode(segment.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw HttpStatusException.badRequest("the path has a broken escape; write a percent sign as %25");
        }
    }
}
