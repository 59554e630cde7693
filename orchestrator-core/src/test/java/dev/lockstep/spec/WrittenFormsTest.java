package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.items;
import static dev.lockstep.spec.JobText.problems;
import static dev.lockstep.spec.JobText.read;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.lockstep.job.definition.Command;
import dev.lockstep.job.definition.JobSpec;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** JSON as programs write it, and YAML as people type it. In the tables, ¶ is a new line and → a tab. */
class WrittenFormsTest {
    private static final String JSON =
            "{|\"phases\"|:|[|{|\"name\"|:|\"a\"|,|\"run\"|:|[\"\\/bin\\/true\"]|,\"count\":2|}|]|}";

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "\t", "\n", "\r", "\r\n\t \t", "\n\n\t", "// note\n", "/* note */"})
    void jsonMayHaveAnySpaceBetweenItsTokens(String space) {
        JobSpec job = read("\uFEFF" + space + JSON.replace("|", space) + space).spec();
        assertThat(job.phase("a").command()).isEqualTo(new Command.Direct(List.of("/bin/true")));
        assertThat(job.phase("a").knownTasks()).hasValue(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aJsonStringMayHoldAnyCharacter(boolean escaped) throws IOException {
        List<String> texts = IntStream.concat(
                        IntStream.range(1, 0x200), IntStream.of(0x2028, 0x2029, 0xFEFF, 0xFFFE, 0xFFFF, 0x1F600))
                .mapToObj(c -> "a " + Character.toString(c) + " b")
                .toList();
        ObjectMapper mapper = new ObjectMapper();
        String list = (escaped ? mapper.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII) : mapper.writer())
                .writeValueAsString(texts);
        assertThat(items(read("{\"phases\":[{\"name\":\"a\",\"run\":\"x\",\"items\":" + list + "}]}"), "a"))
                .isEqualTo(texts);
    }

    @Test
    void jsonMayHaveLongKeysDeepValuesAndAnyFormOfANumber() {
        String json = """
                {"x-%s": %s, "x-long": "%s", "env": null, "$schema": "job.schema.json",
                 "phases": [{"name": "a", "run": "x", "count": 1E+2, "retries": 2.0, "timeout": 5e-1, "items_": 0}]}
                """.formatted("k".repeat(60_000), "[".repeat(200) + "]".repeat(200), "v".repeat(200_000));
        assertThat(problems(json)).singleElement().asString().startsWith("2:87: unknown key 'items_'");

        JobSpec job = read(json.replace(", \"items_\": 0", "")).spec();
        assertThat(job.phase("a").knownTasks()).hasValue(100);
        assertThat(job.phase("a").failure().retries()).isEqualTo(2);
        assertThat(job.phase("a").failure().timeout()).isEqualTo(Duration.ofMillis(500));
    }

    @Test
    void mistakesInJsonHaveTheirPositions() {
        assertThat(problems(
                        "{\r\n\t\"description\": \"😀\", \"priority\": \"high\",\r\n\t\"phases\": [{\"run\": \"x\"}]}"))
                .containsExactly("2:34: priority: 'high' is not a whole number", "3:13: a phase needs 'name'");
        assertThat(problems("{\"name\": \"a\"\n \"phases\": []}"))
                .singleElement()
                .asString()
                .startsWith("2:2: this is not valid JSON")
                .contains("comma");
        assertThat(problems("{\"x-a\": " + "[".repeat(100_000)))
                .singleElement()
                .asString()
                .contains("nested over the limit");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            `[https://e.org/l?page=1, https://e.org/l?page=2]` | `https://e.org/l?page=1;https://e.org/l?page=2`
            `[http://u:p@e.org:80/a?b=c&d=%20#top, why?, a ? b]` | `http://u:p@e.org:80/a?b=c&d=%20#top;why?;a ? b`
            `[?page=1,?page=2]`                 | `?page=1;?page=2`
            `[::1, :8080,¶      fe80::1]`       | `::1;:8080;fe80::1`
            `["\\/a\\/?", '\\/b', c\\/d, "\\\\/"]` | `/a/?;\\/b;c\\/d;\\/`
            `→[a→b,→ →"c→d"]→# note`            | `a→b;c→d`
            `→¶    -→a→¶→# note¶  →¶    - →'b'→` | `a;b`
            `¶    - >-→¶      →# a¶      b→?`   | `→# a¶b→?`
            """)
    void readsWhatYaml12Allows(String typed, String expected) {
        assertThat(items(read(real("phases:→¶  -→name:→a¶    run:→→x¶    items: " + typed + "¶")), "a"))
                .containsExactly(real(expected).split(";"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            `items: [a, http://e.org/?q[]=1, b]`  | 16 | `'http://e.org/?q[]=1'`
            `items: [http://[::1]:80/x]`          | 13 | `'http://[::1]:80/x'`
            `items: ['a, b', ${DIR}/x]`           | 21 | `'${DIR}/x'`
            `items: [{a,b}.txt, c]`               | 13 | `'{a,b}.txt'`
            `items: [part{1..5}.csv]`             | 13 | `'part{1..5}.csv'`
            `items: [{1..5}]`                     | 13 | `'{1..5}'`
            `items: [a, *.txt, *.csv]`            | 16 | `'*.txt'`
            `items: [@ann, b] # who`              | 13 | `'@ann'`
            `items: [note: this]`                 | 13 | `'note: this'`
            `items: [a,¶      b[0], c]`           | 7  | `'b[0]'`
            `env: {A: b, C: %d.png}`              | 20 | `'%d.png'`
            `shell: echo it's: here # why`        | 12 | `'echo it''s: here'`
            `shell: "$TOOL" --fast`               | 12 | `'"$TOOL" --fast'`
            `shell: [ -f x ] && y`                | 12 | `'[ -f x ] && y'`
            `lock: */5 * * * *`                   | 11 | `'*/5 * * * *'`
            """)
    void saysExactlyWhatToQuote(String line, int column, String quoted) {
        assertThat(problems(real("phases:¶  - name: a¶    run: x¶    " + line + "¶")))
                .singleElement()
                .asString()
                .containsPattern("^\\d:" + column + ": ")
                .contains(": " + quoted);
    }

    private static String real(String text) {
        return text.replace('¶', '\n').replace('→', '\t');
    }
}
