package dev.lockstep.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.spec.syntax.Keys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Keeps the JSON Schema, the manual and the examples in step with the parser. */
class SchemaTest {
    private static final Path DOCS = Path.of("../docs");
    private static final List<String> SAMPLES = List.of(
            "0",
            "1",
            "-1",
            "256",
            "10000001",
            "1.5",
            "true",
            "first",
            "'a b'",
            "''",
            "5m",
            "4g",
            "10%",
            "101%",
            "$N",
            "fail",
            "always",
            "[]",
            "[first]",
            "[1]",
            "[[1]]",
            "{}",
            "{A: 1}",
            "{1A: b}",
            "{LOCKSTEP_A: 1}",
            "{A: [1]}",
            "{slots: 0}",
            "{memory: 4g}",
            "[{name: t, run: x}]",
            "[{name: t}]");

    /** What no schema can know: the phases, the parameters and the files that exist. */
    private static final Pattern BEYOND_A_SCHEMA =
            Pattern.compile("is not a phase|no such file|\\$PARAM|is no program");

    private static JsonNode source;
    private static Schema schema;

    @BeforeAll
    static void load() throws IOException {
        source = new ObjectMapper().readTree(DOCS.resolve("job.schema.json").toFile());
        schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7).getSchema(source);
    }

    @ParameterizedTest
    @CsvSource({
        "JOB,''",
        "DEFAULTS,/definitions/phaseKeys",
        "LOOP,/definitions/loop",
        "TASK,/definitions/task",
        "SCHEDULE,/definitions/schedule"
    })
    void theSchemaDescribesExactlyTheParsersKeys(Keys keys, String pointer) {
        JsonNode properties = source.at(pointer + "/properties");
        assertThat(properties.fieldNames()).toIterable().containsExactlyElementsOf(keys.names());
        assertThat(properties).allMatch(property -> property.has("description"));
    }

    @Test
    void theSchemaAndTheParserAgreeOnTheValuesOfEveryPhaseKey() {
        List<String> disagreements = new ArrayList<>();
        for (String key : Iterables.concat(Keys.DEFAULTS.names(), List.of("unknown"))) {
            for (String sample : SAMPLES) {
                String run = key.equals("run") || key.equals("tasks") ? "" : "run: x, ";
                String yaml = "params: {N: 1}\nphases: [{name: first, artifacts: true, run: x}, {name: a, %s%s: %s}]"
                        .formatted(run, key, sample);
                Optional<String> refusal = refusal(yaml);
                boolean valid = schema.validate(yaml, InputFormat.YAML).isEmpty();
                if (valid
                        ? refusal.filter(BEYOND_A_SCHEMA.asPredicate().negate()).isPresent()
                        : refusal.isEmpty()) {
                    disagreements.add(key + ": " + sample + " " + refusal);
                }
            }
        }
        assertThat(disagreements).isEmpty();
    }

    @Test
    void everyExampleSatisfiesBoth() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("../job-specs"))) {
            assertThat(files.filter(file -> file.toString().endsWith(".yaml")))
                    .isNotEmpty()
                    .allSatisfy(file -> {
                        assertThat(JobFile.read(file, Map.of()).spec().name() + ".yaml")
                                .isEqualTo(file.getFileName().toString());
                        assertThat(schema.validate(Files.readString(file), InputFormat.YAML))
                                .isEmpty();
                    });
        }
    }

    @ParameterizedTest
    @EnumSource
    void theManualNamesEveryKey(Keys keys) throws IOException {
        assertThat(Files.readString(DOCS.resolve("job-file.md")))
                .contains(Lists.transform(keys.names(), key -> "`" + key + "`"));
    }

    @Test
    void everyJobInTheManualIsValid(@TempDir Path folder) throws IOException {
        Pattern job = Pattern.compile("```yaml\n([^`]*phases:[^`]*)```");
        assertThat(job.matcher(Files.readString(DOCS.resolve("job-file.md"))).results())
                .isNotEmpty()
                .allSatisfy(block -> assertThatNoException()
                        .isThrownBy(() ->
                                JobFile.read(Files.writeString(folder.resolve("job.yaml"), block.group(1)), Map.of())));
    }

    private static Optional<String> refusal(String yaml) {
        try {
            JobText.read(yaml);
            return Optional.empty();
        } catch (InvalidJobFileException e) {
            return Optional.of(e.getMessage());
        }
    }
}
