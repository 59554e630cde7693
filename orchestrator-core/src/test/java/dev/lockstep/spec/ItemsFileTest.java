package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.problems;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.definition.Submission;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ItemsFileTest {
    @TempDir
    private Path folder;

    @ParameterizedTest
    @CsvSource({"UTF-8,false", "UTF-8,true", "UTF-16LE,true", "UTF-16BE,true"})
    void aFileAsPeopleSaveItEqualsTheSameItemsInTheJob(Charset charset, boolean marked) throws IOException {
        Submission inline = JobText.readIn(folder, "phases: [{name: a, run: x, items: [' a b ', '# é', 日本😀]}]");
        for (String newline : List.of("\n", "\r\n", "\r")) {
            String text = (marked ? "\uFEFF" : "") + String.join(newline, "", " a b ", " \t", "# é", "", "日本😀");
            assertThat(JobText.meaning(read(text.getBytes(charset)))).isEqualTo(JobText.meaning(inline));
        }
    }

    @Test
    void anEmptyFileGivesNoTasks() throws IOException {
        assertThat(read(new byte[0]).spec().phase("a").knownTasks()).hasValue(0);
    }

    @Test
    void namesWhatIsWrongWithAFile() {
        assertRefused("a\ncafé\n".getBytes(ISO_8859_1), "not UTF-8");
        assertRefused("a\nb\n".getBytes(UTF_16LE), "UTF-16");
        assertRefused(
                ("a\r\n" + "x".repeat(Limits.VALUE_BYTES + 1)).getBytes(UTF_8), "line 2 is over the limit of 64 KiB");
        assertRefused("é".repeat(Limits.VALUE_BYTES / 2 + 1).getBytes(UTF_8), "line 1 is over the limit of 64 KiB");
    }

    @Test
    void takesTenMillionItemsAndNoMore() throws IOException {
        String most = "x\n".repeat(Limits.TASKS);
        assertThat(read(most.getBytes(UTF_8)).spec().phase("a").knownTasks()).hasValue(Limits.TASKS);
        assertRefused((most + "x").getBytes(UTF_8), "over the limit of 10,000,000 items");
    }

    private Submission read(byte[] content) throws IOException {
        Files.write(folder.resolve("list"), content);
        return JobText.readIn(folder, "phases: [{name: a, run: x, items_file: list}]");
    }

    private void assertRefused(byte[] content, String message) {
        assertThat(problems(() -> read(content)))
                .singleElement()
                .asString()
                .startsWith("1:40: ")
                .contains(message);
    }
}
