package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.problems;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.value.Limits;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What users are told about wrong files. One mistake gives one problem. */
class MistakesTest {
    @Test
    void allProblemsComeAtOnceInTheOrderOfTheFile() {
        assertThat(problems("""
                nmae: demo
                defaults:
                  timeout: soon
                phases:
                  - name: count
                    command: wc
                    retires: 2
                  - name: total
                    run: sum
                    inputs: [cuont]
                    run: add
                retries: 1
                """))
                .containsExactly(
                        "1:1: unknown key 'nmae' in the job; did you mean 'name'?",
                        "3:12: timeout: 'soon' is not a duration; write 500ms, 90s, 5m, 1h30m, 2d, H:MM:SS or plain seconds",
                        "6:5: unknown key 'command' in a phase; did you mean 'run'?",
                        "7:5: unknown key 'retires' in a phase; did you mean 'retries'?",
                        "10:14: 'inputs' names 'cuont', which is not a phase; did you mean 'count'?",
                        "11:5: repeated key 'run', first on line 9",
                        "12:1: unknown key 'retries' in the job; it belongs in a phase, so check its indent");
    }

    @Test
    void onlyAPhaseThatMayBeNamedIsSuggested() {
        assertThat(problems("""
                name: demo
                phases:
                  - {name: step1, run: a, inputs: [step0]}
                  - {name: step2, run: b, items_from: step22}
                """))
                .containsExactly(
                        "3:36: 'inputs' names 'step0', which is not a phase",
                        "4:39: 'items_from' names 'step22', which is not a phase; did you mean 'step1'?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            count: 2, items: [a]                        | 'items' cannot go with 'count'
            count: -1                                   | the least is 0
            count: 10000001                             | over the limit of 10,000,000
            count: 2.5                                  | not a whole number
            count: $M                                   | 'M', which 'params' does not declare
            count: '${N}'                               | may be exactly $PARAM
            retries: $N                                 | may be exactly $PARAM
            workdir: $N/data                            | may be exactly $PARAM
            workdir: ~/data                             | no shell expands
            lock: db-$N                                 | may be exactly $PARAM
            retries:                                    | 'retries' has no value
            items: a b c                                | must be a list
            items: [{a: b}]                             | not a map
            items: ["a\\0"]                             | NUL
            items: ["\\ud800"]                          | surrogate
            items_file: no-such-list                    | /no-such-list: no such file
            items_from: last                            | not earlier than phase 'a'
            inputs: [a]                                 | not earlier than phase 'a'
            inputs: [last]                              | not earlier than phase 'a'
            inputs: [loop]                              | is a loop
            same_worker_as: last                        | not earlier than phase 'a'
            same_worker_as: first, count: 3             | 'first' only 2
            same_worker_as: first, each_worker: true    | cannot go with 'each_worker'
            each_worker: true, matrix: {A: [1]}         | 'matrix' cannot go with 'each_worker'
            tasks: []                                   | 'run' cannot go with 'tasks'
            matrix: {A: 1}                              | must be a list
            matrix: {ITEM: [1]}, items: [a]             | ITEM already holds
            matrix: {A: [1, 2]}, count: 5000001         | over the limit of 10,000,000 tasks
            gang: true, count: 4, parallel: 3           | 'parallel: 3' forbids
            gang: true, count: 1001                     | over the limit of 1,000 members
            gang: true, allow_failures: 1               | cannot go with 'gang'
            gang: maybe                                 | not true or false
            env: {1A: x}                                | not a variable name
            env: {LOCKSTEP_JOB: x}                      | reserved
            env: [A=1]                                  | must be a map
            secrets: [../key]                           | not a variable name
            secrets: [N]                                | N is a secret
            resources: {slots: 0}                       | the least is 1
            resources: {memory: lots}                   | not an amount
            resources: {memory: 9999p}                  | more than the limit
            timeout: 0                                  | cannot be 0
            timeout: 1h30                               | not a duration
            timeout: 1:30                               | H:MM:SS
            timeout: 1:60:00                            | not a duration
            timeout: 0:00:00                            | cannot be 0
            timeout: 99999999d                          | longer than the limit
            retry_on: [256]                             | over the limit of 255
            retry_on: []                                | lists no exit code
            allow_failures: 101%                        | not a percentage
            when: never                                 | not success, failure or always
            """)
    void namesTheMistakeInAPhase(String keys, String message) {
        assertThat(problems("""
                params: {N: 1}
                phases:
                  - {name: loop, repeat: 2, phases: [{name: first, run: x, count: 2}]}
                  - {name: a, run: x, %s }
                  - {name: last, run: x}
                """.formatted(keys)))
                .singleElement()
                .asString()
                .startsWith("4:")
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {name: a}                                                   | a phase needs 'run'
            {run: x}                                                    | a phase needs 'name'
            {name: a b, run: x}                                         | may hold only
            {name: a, run: x}, {name: a, run: x}                        | another phase or loop is named 'a'
            {name: a, run: []}                                          | names no program
            {name: a, run: [ -f x ]}                                    | put a shell test in quotes
            {name: a, run: [x], shell: sh}                              | 'shell' cannot go with
            {name: a, tasks: [{name: t, run: x}], matrix: {A: [1]}}     | 'matrix' cannot go with 'tasks'
            {name: a, tasks: [{name: t, run: x}, {name: t, run: x}]}    | another task
            {name: a, tasks: [{name: t}]}                               | needs 'run'
            echo hello                                                  | a phase must be a map
            ``                                                          | at least one phase
            {name: l, phases: [{name: a, run: x}]}                      | a loop needs 'repeat'
            {name: l, repeat: 2, phases: []}                            | at least one phase
            {name: l, repeat: 2, phases: [{phases: []}]}                | cannot hold another loop
            {name: l, repeat: 2, until: b, phases: [{name: a, run: x}]} | a phase of this loop
            {name: l, repeat: 2, on_limit: fail, phases: [{name: a, run: x}]} | 'on_limit' needs 'until'
            {name: l, repeat: 2, phases: [{name: a, run: x, items_from: a}]}  | not earlier
            """)
    void namesTheMistakeInTheListOfPhases(String phases, String message) {
        assertThat(problems("phases: [" + phases + "]"))
                .singleElement()
                .asString()
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            schedule: {cron: 0 0 30 2 *}                        | never fires
            schedule: {timezone: UTC}                           | needs 'cron'
            schedule: {cron: '@daily', timezone: europe/paris}  | did you mean 'Europe/Paris'?
            schedule: 0 6 * * *                                 | must be a map
            name: "a\\nb"                                       | 'a\\nb' cannot be a name
            defaults: {name: a}                                 | unknown key 'name'
            defaults: {retries: many}                           | not a whole number
            env: {A: 1}¶params: {A: 2}                          | in both 'params' and 'env'
            x-self: &self [*self]                               | contains itself
            """)
    void namesTheMistakeInAJob(String keys, String message) {
        assertThat(problems(keys.replace('¶', '\n') + "\nphases: [{name: a, run: x, retries: 1}]"))
                .singleElement()
                .asString()
                .contains(message);
    }

    /** ¶ stands for a new line and → for a tab. The text starts on line 3. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            `→run: x`                             | 3:1  | a tab
            `    →run: x`                         | 3:5  | a tab
            `    run: |¶→echo`                    | 4:1  | a tab
            `    run:\u00a0x¶    retries: 1`      | 3:9  | no-break space
            `    run: x¶\u00a0\u00a0- name: b`    | 4:1  | no-break space
            `     run: x`                         | 3:6  | wrong indent
            `   run: x`                           | 3:4  | wrong indent
            `  run: x`                            | 3:3  | wrong indent
            `    run: x¶ - name: b`               | 4:2  | wrong indent
            `    run: |¶    echo¶    retries: 1`  | 4:5  | wrong indent
            `    run: x¶    items:¶    - a¶     - b` | 5:7 | wrong indent
            `    run:x¶    retries: 1`            | 3:5  | a ': ' is missing
            `    run: echo note: hello`           | 3:10 | as a block
            `    run: "$TOOL" --fast`             | 3:10 | as a block
            `    run: [ -f x ] && y`              | 3:10 | quotes
            `    run: "echo¶    retries: 1`       | 3:10 | never closed
            `    items: [a, b¶    run: x`         | 3:12 | lacks its ']'
            `    run: "grep \\d"`                 | 3:17 | single quotes
            `    run: ! grep x`                   | 3:10 | leading '!'
            `    run: *.sh`                       | 3:10 | quotes
            `    run: @daily`                     | 3:10 | put it in quotes
            `    run: x¶---¶phases: []`           | 4:1  | starts a second
            """)
    void explainsSyntaxInTheUsersTerms(String lines, String position, String message) {
        assertThat(problems("phases:\n  - name: a\n" + lines.replace('¶', '\n').replace('→', '\t') + "\n"))
                .singleElement()
                .asString()
                .startsWith(position + ": ")
                .contains(message);
    }

    @Test
    void namesAnEncodingThatItCannotRead() {
        String yaml = "phases:\n  - {name: a, run: echo café}\n";
        assertThat(problems(() -> JobText.read(yaml.getBytes(ISO_8859_1), Map.of())))
                .containsExactly("2:28: this is not UTF-8 text; save the file as UTF-8");
        assertThat(problems(() -> JobText.read("phases: []".getBytes(UTF_16LE), Map.of())))
                .singleElement()
                .asString()
                .contains("UTF-16");
        assertThat(problems("# nothing yet\n")).containsExactly("1:1: the job file is empty; it needs 'phases'");
    }

    @Test
    void refusesWhatIsPastALimit() {
        String phase = "phases: [{name: a, run: x}]\n";
        assertOnly(phase + "# padding\n".repeat(Limits.JOB_FILE_BYTES / 10), "over the limit of 4 MiB");
        assertOnly(phase + "env: {A: " + "é".repeat(Limits.VALUE_BYTES / 2 + 1) + "}", "over the limit of 64 KiB");
        assertOnly(phase + "env: {A: " + "x".repeat(4_000_000) + "}", "over the limit of 64 KiB");
        assertOnly("x-deep: " + "[".repeat(100_000), "Nesting Depth");
        assertOnly("defaults: {run: x}\n" + phases(Limits.PHASES + 1), "over the limit of 10,000 phases");
        assertOnly("defaults: {run: " + "x".repeat(60_000) + "}\n" + phases(100), "once every phase has its defaults");
        assertThat(problems("phases: [" + "x,".repeat(5_000) + "]"))
                .hasSize(1_001)
                .last()
                .asString()
                .contains("too many");
    }

    private static String phases(int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> "- name: p" + index + "\n")
                .collect(Collectors.joining("", "phases:\n", ""));
    }

    private static void assertOnly(String yaml, String message) {
        assertThat(problems(yaml)).singleElement().asString().contains(message);
    }
}
