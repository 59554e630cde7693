package dev.lockstep.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.primitives.Ints;
import dev.lockstep.dashboard.Route.Parameter;
import dev.lockstep.value.Text;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The parameters in a request's query string. A wrong value is refused with a 400 that names it. */
final class QueryParameters {
    private static final int DEFAULT_PAGE_SIZE = 100;
    private static final int MAX_PAGE_SIZE = 1_000;

    static final Parameter LIMIT = new Parameter(
            "limit",
            Integer.class,
            "The size of a page: " + DEFAULT_PAGE_SIZE + ", and at most " + MAX_PAGE_SIZE
                    + ". If there is more, the Link header has the next page.");

    private final ListMultimap<String, String> values = LinkedListMultimap.create();
    private boolean malformed;

    /** Never fails, so that a request without the token gets a 401 whatever its query is. */
    QueryParameters(@Nullable String query) {
        if (Strings.isNullOrEmpty(query)) {
            return;
        }
        for (String pair : Splitter.on('&').split(query)) {
            List<String> parts = Splitter.on('=').limit(2).splitToList(pair);
            try {
                values.put(
                        URLDecoder.decode(parts.get(0), UTF_8),
                        parts.size() == 1 ? "" : URLDecoder.decode(parts.get(1), UTF_8));
            } catch (IllegalArgumentException brokenEscape) {
                malformed = true;
            }
        }
    }

    /** Refuses unknown, repeated and malformed parameters. Ignoring a misspelt filter would return everything. */
    void allowOnly(List<Parameter> known) {
        if (malformed) {
            throw HttpStatusException.badRequest("the query has a broken escape; write a percent sign as %25");
        }
        List<String> names = known.stream().map(Parameter::name).toList();
        values.asMap().forEach((name, given) -> {
            if (!names.contains(name)) {
                throw HttpStatusException.badRequest("unknown parameter " + quote(name) + "; this takes "
                        + (names.isEmpty() ? "none" : String.join(", ", names)));
            }
            if (given.size() > 1 && !known.get(names.indexOf(name)).type().isArray()) {
                throw HttpStatusException.badRequest(name + " is given twice");
            }
        });
    }

    @Nullable
    String text(Parameter parameter) {
        return Iterables.getFirst(texts(parameter), null);
    }

    String required(Parameter parameter) {
        return Optional.ofNullable(text(parameter))
                .orElseThrow(() -> HttpStatusException.badRequest("this needs the parameter " + parameter.name()));
    }

    List<Integer> numbers(Parameter parameter) {
        return texts(parameter).stream()
                .map(text -> Optional.ofNullable(Ints.tryParse(text))
                        .orElseThrow(() -> HttpStatusException.badRequest(
                                parameter.name() + " takes a whole number, not " + quote(text))))
                .toList();
    }

    List<String> texts(Parameter parameter) {
        return values.get(parameter.name());
    }

    @Nullable
    Integer number(Parameter parameter) {
        return number(parameter, 0, Integer.MAX_VALUE);
    }

    private @Nullable Integer number(Parameter parameter, int min, int max) {
        String text = text(parameter);
        Integer number = text == null ? null : Ints.tryParse(text);
        if (text != null && (number == null || number < min || number > max)) {
            throw HttpStatusException.badRequest(
                    parameter.name() + " takes a whole number from " + min + " to " + max + ", not " + quote(text));
        }
        return number;
    }

    boolean flag(Parameter parameter) {
        return choices(parameter, List.of(true, false)).contains(true);
    }

    /** The options that the request selects. It spells them in lower case. */
    <T> List<T> choices(Parameter parameter, List<T> options) {
        List<String> names = options.stream()
                .map(option -> option.toString().toLowerCase(Locale.ROOT))
                .toList();
        return texts(parameter).stream()
                .map(text -> {
                    if (!names.contains(text)) {
                        throw HttpStatusException.badRequest(parameter.name() + " takes one of "
                                + String.join(", ", names) + ", not " + quote(text));
                    }
                    return options.get(names.indexOf(text));
                })
                .toList();
    }

    int limit() {
        return Objects.requireNonNullElse(number(LIMIT, 1, MAX_PAGE_SIZE), DEFAULT_PAGE_SIZE);
    }

    /** This query string, encoded, with the given parameters set to new values. */
    String with(Map<Parameter, Object> changes) {
        Map<String, Collection<String>> query = new TreeMap<>(values.asMap());
        changes.forEach((parameter, value) -> query.put(parameter.name(), List.of(value.toString())));
        return query.entrySet().stream()
                .flatMap(entry ->
                        entry.getValue().stream().map(value -> entry.getKey() + "=" + URLEncoder.encode(value, UTF_8)))
                .collect(Collectors.joining("&"));
    }

    private static String quote(String text) {
        return "'" + Text.printable(Text.abbreviate(text, 80)) + "'";
    }
}
