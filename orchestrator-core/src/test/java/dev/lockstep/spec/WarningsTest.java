package dev.lockstep.spec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.spec.syntax.InvalidJobFileException.Problem;
import java.io.ByteArrayInputStream;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WarningsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            items: [100-120]                 | 13 | not a range; for a task per number, write 'range: 100-120'
            items: [7, 1..5, 8..9]           | 16 | '1..5' is one value
            items: ['part{01..12}.csv']      | 13 | 'part{01..12}.csv' is one value
            items: [1, 2, ..., 9]            | 19 | '...' is one value
            items: [2026-01-01..2026-01-31]  | 13 | is one value
            matrix: {SEED: [1-100:5]}        | 21 | '1-100:5' is one value
            range: 1-10,000                  | 12 | if it marks thousands here, write '1-10000'
            items: [http://e.org/?at=1,2]    | 13 | 'http://e.org/?at=1,2'
            items: [a, 'b ']                 | 12 | the item of a[1] ends in a space
            items_file: /dev/null            | 17 | this file has no items
            env: {PATH: /opt/bin:$PATH}      | 17 | $PATH is not expanded in PATH
            env: {OUT: '~/${A}/$(date)'}     | 16 | ~ and ${A} and $(date) are not expanded in OUT
            workdir: null                    | 14 | 'workdir' is the text 'null'
            resources: {cpus: 4}             | 17 | did you mean 'slots'?
            resources: {mem: 4g}             | 17 | did you mean 'memory'?
            resources: {memroy: 4g}          | 17 | did you mean 'memory'?
            resources: {GPUs: 1}             | 17 | did you mean 'gpu'?
            """)
    void namesALikelyMistakeAndItsPlace(String key, int column, String message) {
        assertThat(of(phaseWith(key)).ofTheFile())
                .singleElement()
                .extracting(Warnings::describe)
                .asString()
                .startsWith("job.yaml:4:" + column + ": warning: ")
                .contains(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "items: [2026-01, 2026-01-31, eu-1, ../a, main..dev, 1.2.3, 'null']",
                "items: [http://a/?x=1,http://b/?x=2, c]",
                "range: 001-010,020",
                "range: 1-100,200",
                "env: {PRICE: $5, PATTERN: ^a.*$}",
                "resources: {gpu: 1, tpu: 1, licence: 2, memory: 1g, cpus: 0}"
            })
    void leavesOrdinaryValuesAlone(String key) {
        assertThat(of(phaseWith(key)).ofTheFile()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"phases: [{name: a, run: null}]", "{\"phases\": [{\"name\": \"a\", \"run\": null}]}"})
    void aNullCommandIsTextAndNotRefused(String file) {
        assertThat(of(file).ofTheFile())
                .singleElement()
                .extracting(Problem::message)
                .asString()
                .startsWith("'run' is the text 'null'");
    }

    @Test
    void warnsOnceOfWhatEveryPhaseInheritsInTheOrderOfTheFile() {
        assertThat(of("""
                schedule: {cron: 0 0 1-7 * mon}
                defaults: {run: x, env: {A: $B}, resources: {cpu: 1}}
                env: {OUT: /data/$DAY}
                params: {DAY: $TODAY}
                phases: [{name: a}, {name: b}]
                """).ofTheFile()).extracting(Problem::line).containsExactly(1, 2, 2, 3, 4);
    }

    @Test
    void onAClusterWhatItsWorkersDeclareDecides() {
        Warnings warnings = of(phaseWith("resources: {cpus: 2, license: 1, gpu: 1}"));
        assertThat(warnings.onCluster(() -> Set.of("slots", "cpus", "licence")))
                .extracting(Problem::message)
                .containsExactly(
                        "no registered worker declares the resource 'license', so tasks wait for an agent with"
                                + " --resource license=N; did you mean 'licence'?",
                        "no registered worker declares the resource 'gpu', so tasks wait for an agent with"
                                + " --resource gpu=IDS");
        assertThat(of(phaseWith("count: 2")).onCluster(() -> {
                    throw new AssertionError("a plain job must not read the workers");
                }))
                .isEmpty();
    }

    @Test
    void aStepOfOneHourIsStoredAsAStarForFormat1() {
        JobSpec job = JobText.read("schedule: {cron: 0 */1 * * *, timezone: Europe/Paris}\n" + phaseWith(""))
                .spec();
        assertThat(job.schedule().cron()).isEqualTo("0 * * * *");
        assertThat(Feature.of(job)).isEmpty();
    }

    private static String phaseWith(String key) {
        return "phases:\n  - name: a\n    run: x\n    " + key + "\n";
    }

    private static Warnings of(String yaml) {
        return JobFile.plan(new ByteArrayInputStream(yaml.getBytes(UTF_8)), "job.yaml", JobText.FOLDER, Map.of())
                .warnings();
    }
}
