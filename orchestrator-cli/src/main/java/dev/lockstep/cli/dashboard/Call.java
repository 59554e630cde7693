package dev.lockstep.cli.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import com.google.common.primitives.Ints;
import dev.lockstep.cli.dashboard.Route.Parameter;
import dev.lockstep.client.internal.Json;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.ContentTooLargeResponse;
import io.javalin.http.Context;
import java.io.IOException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A request and its reply. What is wrong with the request is thrown as a 4xx that names it. */
record Call(Context context) {
    static final String JSON = "application/json";

    private static final int MOST_DISCARDED_BYTES = 64 * Limits.MIB;
    private static final int DEFAULT_PAGE = 100;
    private static final int LARGEST_PAGE = 1_000;

    static final Parameter LIMIT = new Parameter(
            "limit",
            Integer.class,
            "The size of a page: " + DEFAULT_PAGE + ", and at most " + LARGEST_PAGE
                    + ". If there is more, the Link header has the next page.");

    /** A misspelt or damaged filter must not pass for no filter. */
    void allowOnly(List<Parameter> known) {
        try {
            URLDecoder.decode(Objects.requireNonNullElse(context.queryString(), ""), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new BadRequestResponse("the query has a broken escape; write a percent sign as %25");
        }
        List<String> names = known.stream().map(Parameter::name).toList();
        context.queryParamMap().forEach((name, values) -> {
            if (!names.contains(name)) {
                throw new BadRequestResponse("unknown parameter " + quote(name) + "; this takes "
                        + (names.isEmpty() ? "none" : String.join(", ", names)));
            }
            if (values.size() > 1 && !known.get(names.indexOf(name)).type().isArray()) {
                throw new BadRequestResponse(name + " is given twice");
            }
        });
    }

    String job() {
        return context.pathParam("job");
    }

    String name() {
        return context.pathParam("name");
    }

    @Nullable
    String text(Parameter parameter) {
        return context.queryParam(parameter.name());
    }

    List<String> texts(Parameter parameter) {
        return context.queryParams(parameter.name());
    }

    @Nullable
    Integer number(Parameter parameter) {
        return number(parameter, 0, Integer.MAX_VALUE);
    }

    private @Nullable Integer number(Parameter parameter, int least, int most) {
        String text = text(parameter);
        Integer number = text == null ? null : Ints.tryParse(text);
        if (text != null && (number == null || number < least || number > most)) {
            throw new BadRequestResponse(
                    parameter.name() + " takes a whole number from " + least + " to " + most + ", not " + quote(text));
        }
        return number;
    }

    boolean flag(Parameter parameter) {
        return choices(parameter, List.of(true, false)).contains(true);
    }

    /** Those of the options that the request names, in lower case. */
    <T> List<T> choices(Parameter parameter, List<T> options) {
        List<String> names = options.stream()
                .map(option -> option.toString().toLowerCase(Locale.ROOT))
                .toList();
        return texts(parameter).stream()
                .map(text -> {
                    if (!names.contains(text)) {
                        throw new BadRequestResponse(parameter.name() + " takes one of " + String.join(", ", names)
                                + ", not " + quote(text));
                    }
                    return options.get(names.indexOf(text));
                })
                .toList();
    }

    int limit() {
        return Objects.requireNonNullElse(number(LIMIT, 1, LARGEST_PAGE), DEFAULT_PAGE);
    }

    byte[] jobFile() {
        boolean waitsToSend = context.header("Expect") != null;
        if (!waitsToSend || context.req().getContentLengthLong() <= Limits.JOB_FILE_BYTES) {
            try {
                byte[] body = context.bodyInputStream().readNBytes(Limits.JOB_FILE_BYTES + 1);
                if (body.length <= Limits.JOB_FILE_BYTES) {
                    return body;
                }
                // A client that is still sending when the connection closes never sees the reply.
                ByteStreams.exhaust(ByteStreams.limit(context.bodyInputStream(), MOST_DISCARDED_BYTES));
            } catch (IOException e) {
                throw new BadRequestResponse("the request's body broke off");
            }
        }
        throw new ContentTooLargeResponse("a job file may have at most " + Text.size(Limits.JOB_FILE_BYTES));
    }

    void reply(Object value) {
        context.contentType(JSON).result((Json.line(value) + "\n").getBytes(UTF_8));
    }

    /**
     * Replies with a page.
     *
     * @param found one more than the limit, if there is a next page
     * @param position the parameters that lead to a page which starts with the given element
     */
    <T> void replyPage(List<T> found, Function<T, Map<Parameter, Object>> position) {
        if (found.size() > limit()) {
            Map<String, List<String>> query = new TreeMap<>(context.queryParamMap());
            position.apply(found.get(limit()))
                    .forEach((parameter, value) -> query.put(parameter.name(), List.of(value.toString())));
            String next = query.entrySet().stream()
                    .flatMap(entry -> entry.getValue().stream()
                            .map(value -> entry.getKey() + "=" + URLEncoder.encode(value, UTF_8)))
                    .collect(Collectors.joining("&"));
            context.header("Link", "<" + context.path() + "?" + next + ">; rel=\"next\"");
        }
        reply(found.subList(0, Math.min(limit(), found.size())));
    }

    private static String quote(String text) {
        return "'" + Text.printable(Text.abbreviate(text, 80)) + "'";
    }
}
