package dev.lockstep.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Sets;
import com.google.common.io.Resources;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.protocol.WorkerInfo;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * Pins the JSON of every stored type. A golden file has a value per line, and between them they have every field, enum
 * constant and subtype. Lines are only ever added: a new field gets a new line, and the old ones show that it is optional.
 */
class GoldenFilesTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @ParameterizedTest
    @FieldSource("dev.lockstep.store.StoredTypes#TOP")
    void eachValueIsWrittenBackAsItWasRead(Class<?> type) throws IOException {
        assertThat(lines(type)).isNotEmpty();
        for (String line : lines(type)) {
            JsonNode expected = JSON.readTree(line);
            if (type == WorkerInfo.class && !expected.has("format")) {
                ((com.fasterxml.jackson.databind.node.ObjectNode) expected).put("format", Feature.FIRST_FORMAT);
            }
            assertThat(JSON.readTree(
                            Codec.json(Codec.decode(Bytes.of(line), type)).array()))
                    .isEqualTo(expected);
        }
    }

    @Test
    void theFilesShowEveryFieldConstantAndSubtype() throws Exception {
        Set<Object> shown = new HashSet<>();
        for (Class<?> type : StoredTypes.TOP) {
            for (String line : lines(type)) {
                collect(Codec.decode(Bytes.of(line), type), shown);
            }
        }
        Set<Object> wanted = new LinkedHashSet<>(StoredTypes.records());
        for (Class<?> type : StoredTypes.records()) {
            for (RecordComponent field : type.getRecordComponents()) {
                wanted.add(field.getAccessor());
                wanted.addAll(field.getType().isEnum() ? List.of(field.getType().getEnumConstants()) : List.of());
            }
        }

        assertThat(Sets.difference(wanted, shown))
                .as("what no line of a golden file sets")
                .isEmpty();
    }

    private static void collect(Object value, Set<Object> shown) throws ReflectiveOperationException {
        if (value instanceof Map<?, ?> map) {
            collect(List.copyOf(map.values()), shown);
        } else if (value instanceof List<?> list) {
            for (Object element : list) {
                collect(element, shown);
            }
        } else if (value instanceof Enum<?>) {
            shown.add(value);
        } else if (value instanceof Record) {
            shown.add(value.getClass());
            for (RecordComponent field : value.getClass().getRecordComponents()) {
                Object part = field.getAccessor().invoke(value);
                if (part != null
                        && !List.of(false, 0, 0L, 0.0, List.of(), Map.of()).contains(part)) {
                    shown.add(field.getAccessor());
                    collect(part, shown);
                }
            }
        }
    }

    private static List<String> lines(Class<?> type) throws IOException {
        return Resources.readLines(Resources.getResource("golden/" + type.getSimpleName() + ".jsonl"), UTF_8);
    }
}
