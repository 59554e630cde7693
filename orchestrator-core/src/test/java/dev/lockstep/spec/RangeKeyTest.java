package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.items;
import static dev.lockstep.spec.JobText.problems;
import static dev.lockstep.spec.JobText.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.Submission;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RangeKeyTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1-4                  | 1 2 3 4
            5                    | 5
            010                  | 010
            2.0                  | 2
            1-10:5               | 1 6
            0-2                  | 0 1 2
            1-10:4,200           | 1 5 9 200
            008-011              | 008 009 010 011
            98-0100              | 0098 0099 0100
            08-108:50            | 08 58 108
            7 , 1 - 5:2, 2-3     | 1 2 3 5 7
            01-03,2              | 01 2 03
            999999999999999998-999999999999999999:999999999999999999 | 999999999999999998
            """)
    void isStoredExactlyAsTheSameItemsWouldBe(String range, String numbers) {
        Submission submission = read(phaseWith("range: " + range));

        assertThat(JobText.meaning(submission))
                .isEqualTo(JobText.meaning(read(phaseWith("items: [" + numbers.replace(' ', ',') + "]"))));
        assertThat(Feature.of(submission.spec())).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"0", "0-12345:7", "0005-100000:3", "9-10,99-1001"})
    void itsSizeIsKnownBeforeItIsListed(String text) {
        NumberRange range = NumberRange.parse(text);

        assertThat(range.bytes()).isEqualTo(range.items().content().size());
    }

    @Test
    void mayBeAParameterAndIsMultipliedByAMatrix() {
        String yaml = "params: {R: }\n" + phaseWith("range: $R\n    matrix: {M: [x, y]}");

        Submission submission = read(yaml.getBytes(UTF_8), Map.of("R", "007,009-010"));

        assertThat(items(submission, "a")).containsExactly("007", "009", "010");
        assertThat(submission.spec().phase("a").knownTasks()).hasValue(6);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            1-100%4               | write 'parallel: 4'
            10-1                  | counts down
            1-10:0                | step of 0
            1..10                 | is not a range
            -5-5                  | is not a range
            1-5,                  | is not a range
            1-$N                  | may be exactly $PARAM
            [1, 10]               | takes no brackets
            0-999999999999999999  | over the limit of 10,000,000 items
            1-10000000            | over the limit of 64 MiB
            """)
    void explainsAWrongRange(String range, String message) {
        assertThat(problems(phaseWith("range: " + range) + "params: {N: 1}"))
                .singleElement()
                .asString()
                .startsWith("4:12: ")
                .contains(message);
    }

    @Test
    void anEmptyParameterIsNamed() {
        assertThat(problems(phaseWith("range: $N") + "params: {N: ''}"))
                .singleElement()
                .asString()
                .contains("uses 'N', which is empty");
    }

    @Test
    void theLimitOnBytesIsForAllRangesOfAJob() {
        assertThat(problems(phaseWith("range: 1-100000") + "  - {name: b, run: x, range: 1-8500000}"))
                .singleElement()
                .asString()
                .startsWith("5:30: ")
                .contains("the job's ranges are over the limit of 64 MiB");
    }

    @Test
    void aCommaInsideBracesIsExplained() {
        assertThat(problems("phases: [{name: a, run: x, range: 1-5,7-9}]"))
                .singleElement()
                .asString()
                .contains("put a range that has one in quotes");
    }

    private static String phaseWith(String key) {
        return "phases:\n  - name: a\n    run: x\n    " + key + "\n";
    }
}
