package dev.lockstep.spec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Submission;
import dev.lockstep.job.definition.Task;
import dev.lockstep.job.definition.TaskTemplate;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Items;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ItemTableTest {
    private static final String JOB = "phases: [{name: a, run: x, items_table: sheet}]";

    @TempDir
    private Path folder;

    @ParameterizedTest
    @ValueSource(strings = {",", ";", "\t"})
    void aSheetReadsTheSameHoweverItWasSaved(String separator) throws IOException {
        String sheet = "\n Sample ID |Größe (mm)|2nd|\n007| 1.50|\"a, b; \"\"c\"\"\nd\"|\n|||\n\n|=1+1|$(x) 日本";
        for (String newline : List.of("\n", "\r\n")) {
            String saved = sheet.replace("|", separator).replace("\n", newline);
            for (byte[] file : List.of(
                    saved.getBytes(UTF_8),
                    ("\uFEFF" + saved + newline).getBytes(UTF_8),
                    ("\uFEFF" + saved).getBytes(UTF_16LE))) {
                List<Task> tasks = tasks(JOB, file);
                assertThat(tasks)
                        .extracting(Task::env)
                        .containsExactly(
                                Map.of("sample_id", "007", "gr__e__mm_", " 1.50", "_2nd", "a, b; \"c\"\nd"),
                                Map.of("sample_id", "", "gr__e__mm_", "=1+1", "_2nd", "$(x) 日本"));
                assertThat(tasks).extracting(Task::item).containsExactly(Bytes.of("007"), Bytes.EMPTY);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a;b\n1,5;2\n",
                "a;b, c\n1,5;2\n3;4\n",
                "sep=;\na;b, c\n1,5;2\n",
                "a\tb, c\n1,5\t2\n",
                "a\r\"1,5\"\r"
            })
    void aCommaInACellIsNotTakenForTheSeparator(String sheet) throws IOException {
        assertThat(tasks(JOB, sheet.getBytes(UTF_8)).get(0).env()).containsEntry("a", "1,5");
    }

    @Test
    void namesWhatIsWrongAndItsLine() {
        assertRefused("Report\n\na;b\n1;2\n", "line 3 has 2 cells", "if line 1 is a title, delete it");
        assertRefused("Report,,\na,b,c\n", "line 2 has a value in column 2", "if line 1 is a title");
        assertRefused("a,b\n\"1\n1\",2\n\n3\n", "line 5 has 1 cell, but the header on line 1 has 2");
        assertRefused("a,b\n1,2\n3,4,5", "line 3 has 3 cells", "needs quotes");
        assertRefused("Sample ID,sample-id\n", "line 1", "would both be $sample_id");
        assertRefused("a,b\n1,2\n\"3,4\n5,6\n", "line 3 has a cell that starts with a quote");
        assertRefused("a,b\n\"1,2\n" + "3,4\n".repeat(100_000), "line 2 is over the limit of 64 KiB, or has a quote");
        assertRefused("a,b\n1," + "x".repeat(Limits.VALUE_BYTES), "line 2 is over the limit of 64 KiB");
        assertRefused("a;b,c\n1;2,3\n", "commas or by semicolons");
        assertRefused("a\n1\0\n", "line 2");
        assertRefused(" \n", "it is empty");
        assertThat(problems(JOB, "a\ncafé".getBytes(ISO_8859_1))).contains("not UTF-8");
    }

    @Test
    void warnsOfASpaceAfterEachSeparator() throws IOException {
        Files.writeString(folder.resolve("sheet"), "a, b\n1, 2\n");
        Path job = Files.writeString(folder.resolve("job.yaml"), JOB);

        assertThat(JobFile.plan(job, Map.of()).warnings().ofTheFile())
                .singleElement()
                .asString()
                .contains("a space after each separator");
    }

    @Test
    void aMatrixMultipliesTheRowsAndFollowersGetTheirCells() throws IOException {
        String job =
                "phases: [{name: z, run: x, items_table: sheet, matrix: {N: [1, 2]}}, {name: a, follows: z, run: x}]";

        Task last = tasks(job, "k,v\np,1\nq,2".getBytes(UTF_8)).get(3);

        assertThat(last.env()).isEqualTo(Map.of("k", "q", "v", "2", "N", "2"));
        assertThat(last.label()).isEqualTo("q N=2");
        assertThat(problems(job.replace("N:", "v:"), "k,v".getBytes(UTF_8))).contains("v is a column of the table");
        assertThat(problems(job.replace("follows: z", "follows: z, secrets: [v]"), "k,v".getBytes(UTF_8)))
                .contains("v is a secret");
    }

    private void assertRefused(String sheet, String... words) {
        assertThat(problems(JOB, sheet.getBytes(UTF_8))).contains(words);
    }

    private String problems(String job, byte[] sheet) {
        return String.join("\n", JobText.problems(() -> tasks(job, sheet)));
    }

    private List<Task> tasks(String job, byte[] sheet) throws IOException {
        Files.write(folder.resolve("sheet"), sheet);
        Submission read = JobText.readIn(folder, job);
        TaskTemplate template = TaskTemplate.of(read.spec(), read.spec().phase("a"));
        Items rows = Items.fromTerminated(read.items().get(template.origin().name()));
        return IntStream.range(0, template.origin().knownTasks().orElseThrow())
                .mapToObj(index -> template.task(index, rows))
                .toList();
    }
}
