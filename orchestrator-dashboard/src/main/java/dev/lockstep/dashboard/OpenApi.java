package dev.lockstep.dashboard;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.google.common.base.CaseFormat;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Primitives;
import dev.lockstep.client.internal.RequestResult;
import dev.lockstep.client.internal.Timeline;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Describes the routes in OpenAPI 3.1. Schemas are derived from the records that are sent, so they stay current. */
final class OpenApi {
    private static final Map<Class<?>, Map<String, Object>> SCALARS = Map.of(
            String.class,
            Map.of("type", "string"),
            Instant.class,
            Map.of("type", "string", "format", "date-time"),
            Boolean.class,
            Map.of("type", "boolean"),
            Integer.class,
            Map.of("type", "integer"),
            Long.class,
            Map.of("type", "integer", "format", "int64"),
            Double.class,
            Map.of("type", "number"),
            BigDecimal.class,
            Map.of("type", "number"));

    private static final Map<String, String> PATH_PARAMETERS =
            Map.of("job", "A job's id, or a name for its latest run.", "name", "Its name.");

    /** Client generators name their classes after schemas, so a renamed record keeps the name that was released. */
    private static final Map<Class<?>, String> RELEASED_NAMES =
            Map.of(Timeline.BusyPeriod.class, "Crowd", RequestResult.class, "Receipt");

    private final Map<String, Object> schemas = new TreeMap<>();

    private OpenApi() {}

    static Map<String, Object> describe(List<Route> routes) {
        OpenApi api = new OpenApi();
        Map<String, Map<String, Object>> paths = new LinkedHashMap<>();
        for (Route route : routes) {
            paths.computeIfAbsent(route.fullPath(), path -> new LinkedHashMap<>())
                    .put(route.method().name().toLowerCase(Locale.ROOT), api.operation(route));
        }
        return ImmutableMap.of(
                "openapi", "3.1.0",
                "info", Map.of("title", "Lockstep", "version", "1"),
                "security", List.of(Map.of("token", List.of())),
                "paths", paths,
                "components",
                        Map.of(
                                "schemas",
                                api.schemas,
                                "securitySchemes",
                                Map.of("token", Map.of("type", "http", "scheme", "bearer"))));
    }

    private Map<String, Object> operation(Route route) {
        List<Object> parameters = new ArrayList<>();
        PATH_PARAMETERS.forEach((name, description) -> {
            if (route.path().contains("{" + name + "}")) {
                parameters.add(parameter(new Route.Parameter(name, String.class, description), "path"));
            }
        });
        route.parameters().forEach(parameter -> parameters.add(parameter(parameter, "query")));

        Map<String, Object> operation = new LinkedHashMap<>();
        operation.put("operationId", route.name());
        operation.put("summary", route.summary());
        operation.put("x-role", Caller.nameOf(route.role()));
        operation.put("parameters", parameters);
        if (route.takesJobFile()) {
            operation.put(
                    "requestBody",
                    body(
                            "A job file, in YAML or JSON, without keys that read files, such as 'files'.",
                            "application/yaml",
                            String.class));
        }
        Route.Reply reply = route.reply();
        operation.put(
                "responses",
                ImmutableMap.of(
                        Integer.toString(reply.status()),
                        body(route.summary(), reply.mediaType(), reply.type()),
                        "default",
                        body("What went wrong.", Call.JSON, ErrorReplies.Failure.class)));
        return operation;
    }

    private Map<String, Object> parameter(Route.Parameter parameter, String place) {
        return ImmutableMap.of(
                "name", parameter.name(),
                "in", place,
                "required", place.equals("path"),
                "description", parameter.description(),
                "schema", schema(parameter.type()));
    }

    private Map<String, Object> body(String description, String mediaType, Class<?> type) {
        return ImmutableMap.of(
                "description", description, "content", Map.of(mediaType, Map.of("schema", schema(type))));
    }

    private Map<String, Object> schema(Type type) {
        if (type instanceof ParameterizedType generic) {
            Type[] arguments = generic.getActualTypeArguments();
            return generic.getRawType().equals(Map.class)
                    ? Map.of("type", "object", "additionalProperties", schema(arguments[1]))
                    : Map.of("type", "array", "items", schema(arguments[0]));
        }
        Class<?> plain = Primitives.wrap((Class<?>) type);
        if (plain.isArray()) {
            return Map.of("type", "array", "items", schema(plain.componentType()));
        }
        if (plain.isEnum()) {
            return Map.of("type", "string", "enum", plain.getEnumConstants());
        }
        if (plain.isRecord()) {
            String name = RELEASED_NAMES.getOrDefault(plain, plain.getSimpleName());
            schemas.put(name, object(plain));
            return Map.of("$ref", "#/components/schemas/" + name);
        }
        return Objects.requireNonNull(SCALARS.get(plain), plain.getName());
    }

    private Map<String, Object> object(Class<?> record) {
        Map<String, Object> properties = new LinkedHashMap<>();
        for (RecordComponent component : record.getRecordComponents()) {
            Map<String, Object> schema = schema(component.getGenericType());
            properties.put(
                    fieldName(component),
                    component.getAnnotatedType().isAnnotationPresent(Nullable.class)
                            ? Map.of("anyOf", List.of(schema, Map.of("type", "null")))
                            : schema);
        }
        return ImmutableMap.of("type", "object", "properties", properties, "required", properties.keySet());
    }

    private static String fieldName(RecordComponent component) {
        JsonProperty renamed = component.getAccessor().getAnnotation(JsonProperty.class);
        return renamed == null
                ? CaseFormat.LOWER_CAMEL.to(CaseFormat.LOWER_UNDERSCORE, component.getName())
                : renamed.value();
    }
}
