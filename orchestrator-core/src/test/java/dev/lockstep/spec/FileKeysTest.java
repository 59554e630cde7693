package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.items;
import static dev.lockstep.spec.JobText.problems;
import static dev.lockstep.spec.JobText.read;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.FanOut;
import dev.lockstep.job.definition.JobSpec;
import dev.lockstep.job.definition.PhaseSpec;
import dev.lockstep.job.definition.Submission;
import dev.lockstep.spec.syntax.InvalidJobFileException.Problem;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys {@code each_file}, {@code each_file_from} and {@code artifacts}, and the limits on what a job sends. */
class FileKeysTest {
    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            *.fq               | 10.fq 9.fq B.fq a.fq
            ?.{fq,txt}         | 9.fq B.fq a.fq a.txt
            [a-z].fq           | a.fq
            [!a-z].fq          | 9.fq B.fq
            [^a-z].fq          | 9.fq B.fq
            a.txt              | a.txt
            ./in//*            | in/x.fq
            in/../*.txt        | a.txt
            */*.fq             | in-2/z.fq in/x.fq
            {in,in-2}/*.fq     | in-2/z.fq in/x.fq
            {in/deep,in-2}/*   | in-2/z.fq in/deep/y.fq
            {a,{9,10}}.fq      | 10.fq 9.fq a.fq
            {a.fq,.hidden.fq}  | .hidden.fq a.fq
            {*.txt,a.*}        | a.fq a.txt
            in/**              | in/deep/y.fq in/x.fq
            **/[a-y].fq        | a.fq in/deep/y.fq in/x.fq
            **/**/y.fq         | in/deep/y.fq
            .*.fq              | .hidden.fq
            .*/*               | .git/h.fq
            """)
    void aPatternMatchesAsInBashAndItsFilesAreInTheOrderOfTheirBytes(String glob, String expected) throws IOException {
        write("a.fq", "B.fq", "9.fq", "10.fq", "a.txt", "in/x.fq", "in/deep/y.fq", "in-2/z.fq", "folder.fq/inner");
        write(".hidden.fq", ".git/h.fq", ".lockstep/state");

        Submission job = eachFile(glob);

        assertThat(items(job, "a")).containsExactly(expected.split(" "));
        int files = items(job, "a").size();
        assertThat(job.uploads())
                .isEqualTo(Map.of("each.a", new Submission.Upload(job.items().get("a"), files)));
    }

    @Test
    void oddNamesArePassedOnAsTheyAre() throws IOException {
        String[] names = {" lead", "$HOME", "*", "-rf", "[1]", "a b", "a\nb", "back\\slash", "{a,b}"};
        write(names);

        assertThat(items(eachFile("*"), "a")).containsExactlyInAnyOrder(names);
        assertThat(items(eachFile("\\[1]"), "a")).containsExactly("[1]");
        assertThat(items(eachFile("\\{a,b\\}"), "a")).containsExactly("{a,b}");
    }

    @Test
    void aLinkCountsAsItsTargetButAnyFoldersDoesNotFollowOne() throws IOException {
        write("in/x");
        Files.createSymbolicLink(folder.resolve("in/ring"), Path.of("."));
        Files.createSymbolicLink(folder.resolve("link"), Path.of("in/x"));

        assertThat(items(eachFile("**"), "a")).containsExactly("in/x", "link");
        assertThat(items(eachFile("in/*/x"), "a")).containsExactly("in/ring/x");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ../*          | is outside the job file's folder
            in/../../*    | is outside the job file's folder
            {..,in}/*     | is outside the job file's folder
            /*            | is outside the job file's folder
            ~/*           | no shell expands the '~'
            [a            | '[a' is not a pattern
            {a,b          | '{a,b' is not a pattern
            {1..3}        | braces hold a list
            [[:digit:]]   | as in '[0-9]'
            {a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d} | more than the limit of 1,000 patterns
            bro*          | broken is a broken link
            """)
    void refusesAPattern(String glob, String problem) throws IOException {
        Files.createSymbolicLink(folder.resolve("broken"), Path.of("nowhere"));
        assertThat(problems(() -> eachFile(glob))).singleElement().asString().contains(problem);
    }

    @Test
    void aPatternCanBeAParameter() throws IOException {
        write("a.fq", "b.txt");
        String yaml = "params: {READS: '*.fq'}\nphases: [{name: a, each_file: $READS, run: x}]";

        assertThat(items(JobText.readIn(folder, yaml), "a")).containsExactly("a.fq");
        assertThat(items(JobFile.read(stream(yaml), "job.yaml", folder, Map.of("READS", "*.txt")), "a"))
                .containsExactly("b.txt");
    }

    @Test
    void noMatchIsAWarningAndSendsNothing() throws IOException {
        write("in/x.fq");
        Plan plan = plan("phases: [{name: a, each_file: 'in', run: x}]");

        assertThat(plan.warnings().ofTheFile())
                .extracting(Problem::message)
                .singleElement()
                .asString()
                .contains("no file in the job's folder matches 'in'");
        assertThat(plan.submission().spec().phase("a").knownTasks()).hasValue(0);
        assertThat(plan.submission().uploads()).isEmpty();
    }

    @Test
    void aWorkdirIsAWarningSinceTheItemIsNotThere() throws IOException {
        write("a.fq");
        assertThat(plan("phases: [{name: a, each_file: '*.fq', workdir: /srv, run: x}]")
                        .warnings()
                        .ofTheFile())
                .extracting(Problem::message)
                .singleElement()
                .asString()
                .contains("$LOCKSTEP_FILES/$ITEM");
    }

    @Test
    void aJobWithoutItsFolderCannotMatchFiles() {
        String yaml = "phases: [{name: a, each_file: '*', run: x}]";
        assertThat(problems(() -> JobFile.readDetached(stream(yaml), "job.yaml", Map.of())))
                .singleElement()
                .asString()
                .contains("sent without its folder");
    }

    @Test
    void eachFileFromNamesAPhaseWithArtifacts() {
        JobSpec job = read("defaults: {artifacts: true}\n"
                        + "phases: [{name: a, run: x}, {name: b, each_file_from: a, artifacts: false, run: x}]")
                .spec();

        assertThat(job.phases()).extracting(PhaseSpec::artifacts).containsExactly(true, false);
        assertThat(job.phase("b").fanOut()).isEqualTo(new FanOut.FilesFrom("a"));
        assertThat(job.shipsFiles()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            artifacts: [out/*]                   | is true or false; a task keeps a file by writing it into
            artifacts: {paths: [out]}            | is true or false; a task keeps a file by writing it into
            artifacts: out/*.bam                 | true or false
            each_file: [a, b]                    | takes one pattern
            each_file_from: plain                | keeps no files; give it 'artifacts: true'
            each_file_from: nowhere              | is not a phase
            each_file_from: later                | 'each_file_from' names 'later'
            artifacts: true, each_file_from: b   | 'each_file_from' names 'b'
            each_file_from: maker, count: 2      | cannot go with
            each_file_from: maker, each_file: x  | cannot go with
            """)
    void refusesAKey(String keys, String problem) {
        assertThat(problems("phases: [{name: plain, run: x}, {name: maker, artifacts: true, run: x}, {name: b, run: x, "
                        + keys + "}, {name: later, artifacts: true, run: x}]"))
                .singleElement()
                .asString()
                .contains(problem);
    }

    @Test
    void filesMayHaveTenGibibytesAndAreNotReadToFindOut() throws IOException {
        String yaml = "files: data\nphases: [{name: a, run: x}]";
        writeSparse("data/large", Limits.LARGE_FILES_BYTES);
        assertThat(JobText.readIn(folder, yaml).uploads())
                .isEqualTo(Map.of(
                        Submission.LARGE_FILES,
                        new Submission.Upload(Bytes.of("data\0data/large\0"), Limits.LARGE_FILES_BYTES)));

        write("data/one-more");
        assertThat(problems(() -> JobText.readIn(folder, yaml)))
                .singleElement()
                .asString()
                .contains("'files' is over the limit of 10 GiB");
    }

    @Test
    void aPatternMayMatchATebibyteHoweverOftenItMatchesEachFile() throws IOException {
        writeSparse("data/large", Limits.FILE_SET_BYTES);
        assertThat(eachFile("**/**").uploads().get("each.a").bytes()).isEqualTo(Limits.FILE_SET_BYTES);

        write("data/one-more");
        assertThat(problems(() -> eachFile("data/*")))
                .singleElement()
                .asString()
                .contains("over the limit of 1 TiB");
    }

    private Submission eachFile(String glob) {
        return JobText.readIn(folder, "phases: [{name: a, run: x, each_file: '" + glob + "'}]");
    }

    private Plan plan(String yaml) {
        return JobFile.plan(stream(yaml), "job.yaml", folder, Map.of());
    }

    private static InputStream stream(String yaml) {
        return new ByteArrayInputStream(yaml.getBytes(UTF_8));
    }

    /** Files of one byte each. */
    private void write(String... names) throws IOException {
        for (String name : names) {
            writeSparse(name, 1);
        }
    }

    private void writeSparse(String name, long bytes) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        try (RandomAccessFile file = new RandomAccessFile(folder.resolve(name).toFile(), "rw")) {
            file.setLength(bytes);
        }
    }
}
