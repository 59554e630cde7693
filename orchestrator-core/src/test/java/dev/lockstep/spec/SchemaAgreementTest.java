package dev.lockstep.spec;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import com.networknt.schema.Error;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.spec.syntax.InvalidJobFileException.Problem;
import dev.lockstep.spec.syntax.Keys;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Changes a valid job in many ways, and checks that the schema and the parser both accept or both refuse each result.
 */
class SchemaAgreementTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String JOB = """
            {"params": {"N": 2}, "env": {"E": "e"}, "defaults": {}, "schedule": {"cron": "@daily"},
             "phases": [
               {"name": "first", "run": "x", "count": 2, "resources": {"slots": 1}, "labels": {"zone": "a"}},
               {"name": "bare", "run": "x"},
               {"name": "loop", "repeat": 2, "until": "step", "phases": [
                 {"name": "step", "run": ["x", "y"], "items": ["a"], "matrix": {"M": [1]}, "retry_on": [1]}]},
               {"name": "gang", "gang": true, "tasks": [{"name": "t", "run": "x"}]},
               {"name": "all", "run": "x", "each_worker": true}]}
            """;
    private static final String VALUES = """
            [0, 1, -1, 2.0, 1e3, 1.5, 1e-4, 255, 256, 1000000, 1000001, 10000000, 10000001, 2147483647, 2147483648,
             -2147483648, 4000000000, 1e16, "0", "-0", "+3", " 3 ", "010", "1_000", "_1", "255", "256", "2.0", "-5",
             "1000001", "10000000", "10000001", "2147483647", "2147483648", true, false, null, "yes", "OFF", "True",
             "", " ", "first", "a b", "a\\nb", "a\\u0000", "é", "-x", "~", "~/x", "5m", " 1h 30m ", "0s", "1s1s1s1s1s1s",
             "4g", "4 GiB", "1.5k", "10%", "0%", "010 %", "101%", "$N", "fail", "Always", "QUEUE", "none", "continue",
             "UTC", "0 0 L * ?", "* * *", [], ["first"], [1], [0], ["75"], [null], [""], ["x", ""], ["-f"], [[1]], {},
             "1-9:2,20", " 007 - 010 , 3 ", "1-9:0", "1:2", "1-9%2", "1,", "1-", "9-1", "1:30:00", "0:00:00", "1:60:00",
             {"first": "yes"}, {"first": 1.0}, {"first": true}, {"first": null}, {"first": " "}, {"first": "a\\nb"},
             {"first": [1]}, {"first": 1, "bare": 1}, ["first", "first"],
             {"A": 1}, {"A": null}, {"1A": "b"}, {"": 1}, {"LOCKSTEP_A": 1}, {"A": [1]}, {"ITEM": [1]}, {"slots": 0},
             {"gpu": "2"}, {"memory": "4g"}, [{"name": "t", "run": "x"}], [{"name": "t"}], {"name": "n", "run": "x"}]
            """;

    /**
     * Errors that a schema cannot find: those about other parts of the job, this host's files and zones, the meaning
     * of a cron line or a range, and whether a whole number was typed with a point.
     */
    private static final Pattern BEYOND_A_SCHEMA = Pattern.compile(String.join(
            "|",
            "^'\\w+' names '|must name a phase of this loop|pairs tasks|another (phase|task)",
            "does not declare|cannot use \\$N|in both 'params'|is required|is a secret",
            "takes the phase over|counts down|a gang of|a gang's",
            "'[0-9]\\.0(E16)?' may hold only|'1000\\.0' may hold only",
            "cannot read|is not a time zone|is not cron"));

    private final Schema schema;
    private final List<JsonNode> values;
    private final Map<String, String> disagreements = new TreeMap<>();
    private int accepted;
    private int refused;

    SchemaAgreementTest() throws IOException {
        schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_7)
                .getSchema(JSON.readTree(new File("../docs/job.schema.json")));
        values = Lists.newArrayList(JSON.readTree(VALUES));
    }

    @Test
    void onEveryValueOfEveryKey() throws IOException {
        Map<String, List<String>> places = Map.of(
                "", Keys.JOB.names(),
                "/schedule", Keys.SCHEDULE.names(),
                "/phases/1", Keys.PHASE.names(),
                "/phases/0/resources", List.of("slots", "gpu", "memory", "licence"),
                "/phases/2", Keys.LOOP.names(),
                "/phases/3/tasks/0", Keys.TASK.names());
        JsonNode valid = JSON.readTree(JOB);
        places.forEach((place, keys) -> keys.forEach(key -> values.forEach(value -> {
            JsonNode job = valid.deepCopy();
            ((ObjectNode) job.at(place)).set(key, value);
            compare(job, place + "/" + key + "=" + value);
        })));
        assertAgreement();
    }

    @Test
    void onJobsChangedAtRandom() throws IOException {
        Random random = new Random(1);
        JsonNode job = JSON.readTree(JOB);
        for (int count = 0; count < Integer.getInteger("schema.jobs", 4_000); count++) {
            JsonNode changed = count % 200 == 0 ? JSON.readTree(JOB) : job.deepCopy();
            String change = change(changed, random);
            // Valid changes are kept, so that combinations of keys are tested.
            job = compare(changed, change) ? changed : job;
        }
        assertAgreement();
    }

    private String change(JsonNode job, Random random) {
        List<JsonNode> containers = new ArrayList<>();
        collect(job, containers);
        JsonNode target = containers.get(random.nextInt(containers.size()));
        JsonNode value = values.get(random.nextInt(values.size())).deepCopy();
        if (target instanceof ArrayNode list) {
            list.remove(random.nextInt(list.size() + 1));
            return (random.nextBoolean() ? list.insert(0, value) : list).toString();
        }
        ObjectNode map = (ObjectNode) target;
        List<String> keys = random.nextInt(4) == 0 && !map.isEmpty()
                ? Lists.newArrayList(map.fieldNames())
                : Stream.concat(Keys.PHASE.names().stream(), Stream.of("x-a", "phases"))
                        .toList();
        String key = keys.get(random.nextInt(keys.size()));
        if (map.has(key) && random.nextBoolean()) {
            map.remove(key);
        } else {
            map.set(key, value);
        }
        return key + " in " + map;
    }

    private static void collect(JsonNode node, List<JsonNode> containers) {
        if (node.isContainerNode()) {
            containers.add(node);
            node.forEach(child -> collect(child, containers));
        }
    }

    /** Gives whether both accept the job. */
    private boolean compare(JsonNode job, String change) {
        List<String> problems = List.of();
        try {
            JobText.read(job.toString());
        } catch (InvalidJobFileException e) {
            problems = Lists.transform(e.problems(), Problem::message);
        }
        List<Error> errors = schema.validate(job);
        if (problems.isEmpty() && !errors.isEmpty() && errors.stream().allMatch(error -> isUnusedDefault(job, error))) {
            return false;
        }
        boolean explained = problems.stream()
                .allMatch(BEYOND_A_SCHEMA.asPredicate().or(problem -> isClashWithADefault(job, problem)));
        if (errors.isEmpty() ? !explained : problems.isEmpty()) {
            disagreements.putIfAbsent(problems + " " + errors, change + " of " + job.path("defaults"));
        }
        accepted += problems.isEmpty() ? 1 : 0;
        refused += errors.isEmpty() ? 0 : 1;
        return problems.isEmpty() && errors.isEmpty();
    }

    private static boolean isClashWithADefault(JsonNode job, String problem) {
        return problem.contains("cannot go with")
                && job.path("defaults").propertyStream().anyMatch(key -> problem.contains("'" + key.getKey() + "'"));
    }

    /** The parser has always let a wrong default pass if every phase replaces it, and such jobs must go on running. */
    private static boolean isUnusedDefault(JsonNode job, Error error) {
        String[] path = error.getInstanceLocation().toString().split("/");
        if (path.length < 3 || !path[1].equals("defaults")) {
            return false;
        }
        JsonNode without = job.deepCopy();
        ((ObjectNode) without.get("defaults")).remove(path[2]);
        return JobText.read(without.toString())
                .spec()
                .equals(JobText.read(job.toString()).spec());
    }

    private void assertAgreement() {
        assertThat(disagreements).isEmpty();
        assertThat(accepted).isGreaterThan(300);
        assertThat(refused).isGreaterThan(300);
    }
}
