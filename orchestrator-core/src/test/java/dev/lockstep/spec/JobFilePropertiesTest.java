package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.items;
import static dev.lockstep.spec.JobText.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.job.definition.Command;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.spec.syntax.InvalidJobFileException;
import dev.lockstep.spec.syntax.Keys;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.From;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class JobFilePropertiesTest {
    private static final String JOB = """
            x-shared: &shared {retries: 2, retry_on: [75], labels: {zone: a}}
            params: {N: 3}
            defaults: {timeout: 1h30m, env: {A: é}}
            schedule: {cron: "*/5 1-3 * * mon", timezone: Europe/Paris}
            phases:
              - name: list
                <<: *shared
                items: [a, "b c", 010]
                run: |
                  echo "$ITEM"

                  echo 日本
              - name: loop
                repeat: $N
                until: check
                phases:
                  - {name: step, items_from: list, matrix: {X: [1, 2]}, resources: {memory: 4g}, run: [x, y]}
                  - name: check
                    inputs: [step]
                    allow_failures: 10%
                    tasks:
                      - {name: one, run: x}
            """;

    @Property(seed = "1", tries = 200)
    void anyTextArrivesAsItWasWritten(@ForAll @Size(max = 4) List<@From("texts") String> texts) throws IOException {
        String list = new ObjectMapper().writeValueAsString(texts);
        assertThat(items(read("phases: [{name: a, run: x, items: " + list + "}]"), "a"))
                .isEqualTo(texts);
    }

    @Property(seed = "2", tries = 200)
    void aParameterIsNeverInterpreted(@ForAll("texts") String text) {
        byte[] yaml = "params: {P: }\nphases: [{name: a, run: echo $P}]".getBytes(UTF_8);
        JobSpec job = read(yaml, Map.of("P", text)).spec();
        assertThat(job.env()).isEqualTo(Map.of("P", text));
        assertThat(job.phase("a").command()).isEqualTo(new Command.Script("echo $P", List.of()));
    }

    @Property(seed = "3")
    void howAFileWasSavedMakesNoDifference(@ForAll("savedFiles") byte[] saved) {
        assertThat(JobText.meaning(read(saved, Map.of()))).isEqualTo(JobText.meaning(read(JOB)));
    }

    @Property(seed = "4", tries = 1_000)
    void aDamagedFileIsReadOrRefusedWithPositions(@ForAll("damagedFiles") String damaged) {
        try {
            assertThat(read(damaged).spec().phases()).isNotEmpty();
        } catch (InvalidJobFileException e) {
            assertThat(e.getMessage().lines())
                    .hasSameSizeAs(e.problems())
                    .allMatch(line -> line.matches("job.yaml:[1-9]\\d*:[1-9]\\d*: \\S.*"))
                    .noneMatch(line -> line.contains("null"));
            assertThat(e.problems())
                    .allMatch(problem -> problem.line() <= damaged.lines().count() + 1);
        }
    }

    @Property(seed = "5", tries = 200)
    void aKeyWithTwoLettersSwappedGetsTheRightSuggestion(
            @ForAll("keys") String key, @ForAll @IntRange(max = 20) int place) {
        int at = place % (key.length() - 1);
        String typo = key.substring(0, at) + key.charAt(at + 1) + key.charAt(at) + key.substring(at + 2);
        assertThat(Keys.PHASE.nearest(typo)).contains(key);
    }

    @Provide
    Arbitrary<String> keys() {
        return Arbitraries.of(Keys.PHASE.names());
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of(
                        "a", " ", "\n", "\r", "\t", "'", "\"", "\\", "$(x)", "$P", "#", ": ", "*", "!", "é", "日", "😀",
                        "\u001b")
                .list()
                .ofMaxSize(8)
                .map(pieces -> String.join("", pieces));
    }

    @Provide
    Arbitrary<byte[]> savedFiles() {
        return Combinators.combine(
                        Arbitraries.of("UTF-8", "UTF-16LE", "UTF-16BE"),
                        Arbitraries.of("\n", "\r\n", "\r"),
                        Arbitraries.of("", "\n\n", "---\n", "# note\n"),
                        Arbitraries.of("", "\n", "\n  \n\n", "\n\t\n", "\n...\n"))
                .as((charset, newline, head, tail) -> ("\uFEFF" + head + JOB.strip() + tail)
                        .replace("\n", newline)
                        .getBytes(Charset.forName(charset)));
    }

    @Provide
    Arbitrary<String> damagedFiles() {
        Arbitrary<String> pieces = Arbitraries.of(
                "",
                " ",
                "\t",
                "\n",
                ":",
                ": ",
                "- ",
                "[",
                "]",
                "{",
                "}",
                "[]",
                "{}",
                ",",
                "\"",
                "'",
                "&a ",
                "*shared",
                "<<: ",
                "? ",
                "!",
                "!!",
                "|",
                "%",
                "$",
                "#",
                "0",
                "-",
                "/",
                "99999999999",
                "\\U",
                "\0",
                "phases: ");
        Arbitrary<UnaryOperator<String>> edits = Combinators.combine(
                        Arbitraries.integers().between(0, JOB.length()).withDistribution(RandomDistribution.uniform()),
                        Arbitraries.integers().between(0, 6),
                        pieces)
                .as((at, cut, piece) -> text -> text.substring(0, Math.min(at, text.length()))
                        + piece
                        + text.substring(Math.min(at + cut, text.length())));
        return edits.list().ofMinSize(1).ofMaxSize(3).map(list -> {
            String text = JOB;
            for (UnaryOperator<String> edit : list) {
                text = edit.apply(text);
            }
            return text;
        });
    }
}
