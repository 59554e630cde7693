package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.problems;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Condition;
import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.Feature;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.Matrix;
import dev.lockstep.job.definition.Needs;
import dev.lockstep.job.definition.PhaseGraph;
import dev.lockstep.value.Limits;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys {@code needs}, {@code follows} and {@code if}. */
class OrderKeysTest {
    @Test
    void readsEveryForm() {
        JobSpec job = read("""
                - {name: a, count: 3}
                - {name: b, needs: [], if: a}
                - {name: c, follows: a, needs: b, if: {b: 010}}
                - name: loop
                  needs: [c, a, c]
                  repeat: 2
                  phases: [{name: d, if: b}, {name: e, needs: d}, {name: f, follows: e}]
                - {name: g, needs: loop, if: {f: yes}}
                """);

        assertThat(job.phase("a").needs()).isNull();
        assertThat(job.phase("b").needs()).isEqualTo(new Needs(List.of()));
        assertThat(job.phase("b").condition()).isEqualTo(new Condition("a", null));
        assertThat(job.phase("c").fanOut()).isEqualTo(new FanOut.Follows("a"));
        assertThat(job.phase("c").needs()).isEqualTo(new Needs(List.of("b")));
        assertThat(job.phase("c").condition()).isEqualTo(new Condition("b", "010"));
        assertThat(job.loops().get(0).needs()).isEqualTo(new Needs(List.of("c", "a")));
        assertThat(job.phase("g").condition()).isEqualTo(new Condition("f", "yes"));
        assertThat(Feature.of(job)).containsExactly(Feature.GRAPH);
    }

    @Test
    void aFollowerDropsTheDefaultFanOutAndMatrix() {
        JobSpec job = JobText.read("""
                defaults: {run: x, count: 2, matrix: {M: [1, 2]}}
                phases: [{name: a}, {name: b, follows: a}]
                """).spec();

        assertThat(job.phase("b").matrix()).isEqualTo(Matrix.NONE);
        assertThat(job.origin(job.phase("b")).knownTasks()).hasValue(4);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            needs: [first, frist]     | 20 | 'frist', which is not a phase or loop; did you mean 'first'?
            needs: first, gang        | 12 | write several names as a list
            needs: last               | 12 | is not earlier than phase 'a'; move phase 'last' above it
            needs: a                  | 12 | is this phase itself
            needs: step               | 12 | is inside loop 'loop'; write 'needs: loop' to wait for the whole loop
            needs:                    | 5  | write 'needs: []' to start at once
            needs: {first: 1}         | 12 | must be a list
            depends_on: first         | 5  | did you mean 'needs'?
            follows: frist            | 14 | did you mean 'first'?
            follows: a                | 14 | is not earlier than phase 'a'
            follows: [first, a]       | 14 | takes one phase
            follows: last             | 14 | move phase 'last' above it
            follows: loop             | 14 | is a loop
            follows: step             | 14 | is inside loop 'loop'; put both in the same list
            follows: gang             | 14 | is a gang
            if: frist                 | 9  | did you mean 'first'?
            if: {frist: ok}           | 10 | did you mean 'first'?
            if: last                  | 9  | is not earlier
            if: loop                  | 9  | is a loop
            if: first == 'yes'        | 9  | there are no expressions
            if: [first]               | 9  | takes one phase
            if: {first: a, gang: b}   | 9  | takes one phase
            if: {first: ''}           | 17 | cannot look for a blank line
            if: {first: "a\\nb"}      | 17 | cannot hold a line break
            if: {first: [a, b]}       | 17 | one line, not a list
            """)
    void explainsAWrongValueAtItsPosition(String line, int column, String message) {
        assertThat(problems(withPhase(line)))
                .singleElement()
                .asString()
                .startsWith("7:" + column + ": ")
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            count: 2              | 'count' cannot go with 'follows'
            each_worker: true     | 'each_worker' cannot go with 'follows'
            matrix: {A: [1]}      | 'matrix' cannot go with 'follows'
            gang: true            | 'gang' cannot go with 'follows'
            secrets: M            | M is a secret
            same_worker_as: gang  | is not the phase that this one follows
            """)
    void refusesWhatCannotGoWithFollows(String line, String message) {
        assertThat(problems(withPhase("follows: first\n    " + line)))
                .singleElement()
                .asString()
                .startsWith("8:")
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ``           | needs: first   | is outside loop 'loop'; write 'needs: first' on loop 'loop'
            ``           | needs: last    | move phase 'last' above loop 'loop' and write 'needs: last' on loop 'loop'
            ``           | needs: loop    | is the loop that holds this phase
            ``           | needs: two     | move phase 'two' above it
            ``           | follows: first | is outside loop 'loop'
            ``           | if: two        | is not earlier than phase 'one'
            needs: loop, | ``             | is this loop itself
            needs: one,  | ``             | is one of this loop's own phases
            needs: last, | ``             | is not earlier than loop 'loop'
            if: first,   | ``             | a loop cannot have 'if'
            """)
    void explainsTheBorderOfALoop(String loopKeys, String phaseKeys, String message) {
        assertThat(problems(job("""
                - name: first
                - {name: loop, repeat: 2, %s phases: [{name: one, %s}, {name: two}]}
                - name: last
                """.formatted(loopKeys, phaseKeys))))
                .singleElement()
                .asString()
                .contains(message);
    }

    @Test
    void theKeysCannotBeDefaults() {
        assertThat(problems("defaults: {needs: []}\nphases: [{name: a, run: x}]"))
                .containsExactly("1:12: 'needs' cannot be a default; write it in each phase");
    }

    @Test
    void aPhaseHasAtMostSixteenDirectFollowers() {
        String sixteen = "- name: a\n" + repeated(16, "- {name: f%d, follows: a}\n");

        assertThat(read(sixteen + "- {name: z, follows: f0}").phases()).hasSize(18);
        assertThat(problems(job(sixteen + "- {name: z, follows: a}")))
                .singleElement()
                .asString()
                .startsWith("20:22: ")
                .contains("limit of 16 direct followers");
    }

    @Test
    void theLastOfTheMostPhasesMayNeedAllOthers() {
        int others = Limits.PHASES - 1;
        JobSpec job = read(repeated(others, "- {name: p%d, needs: []}\n") + "- {name: all, needs: ["
                + repeated(others, "p%d, ") + "]}");

        assertThat(PhaseGraph.of(job).entries().get(others).needs()).hasSize(others);
    }

    private static String repeated(int times, String format) {
        return IntStream.range(0, times).mapToObj(format::formatted).collect(Collectors.joining());
    }

    private static String withPhase(String lines) {
        return """
                defaults: {run: x}
                phases:
                  - {name: first, matrix: {M: [1, 2]}}
                  - {name: gang, gang: true}
                  - {name: loop, repeat: 2, phases: [{name: step}]}
                  - name: a
                    %s
                  - name: last
                """.formatted(lines);
    }

    private static String job(String phases) {
        return "defaults: {run: x}\nphases:\n" + phases;
    }

    private static JobSpec read(String phases) {
        return JobText.read(job(phases)).spec();
    }
}
