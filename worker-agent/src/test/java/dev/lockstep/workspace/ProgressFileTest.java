package dev.lockstep.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.job.protocol.Progress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProgressFileTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            42/100          | 0.42 |
            1 / 4: loading  | 0.25 | loading
            12.5% loading   | 0.125| loading
            150%            | 1    |
            0/0 nothing     |      | nothing
            3 files left    |      | 3 files left
            2026/01/02 done |      | 2026/01/02 done
            """)
    void aLineIsAnAmountAMessageOrBoth(String line, Double fraction, String message) {
        assertThat(ProgressFile.parse(line)).isEqualTo(new Progress(fraction, message));
    }

    @Test
    void onlyTheLastLineIsReadAndItIsKeptIfTheFileIsDeleted() throws IOException {
        Path file = folder.resolve("progress");
        ProgressFile progress = new ProgressFile(file, Secrets.NONE);
        assertThat(progress.read()).isNull();

        Files.writeString(file, "1%\n".repeat(10_000) + "2%\r3%\r\n\n");
        assertThat(progress.read()).isEqualTo(new Progress(0.03, null));

        Files.writeString(file, "1%\n50% " + "long ".repeat(1_000));
        assertThat(progress.read().fraction()).isEqualTo(0.5);
        assertThat(progress.read().message()).hasSize(Progress.MESSAGE_CHARACTERS);

        Files.delete(file);
        assertThat(progress.read().fraction()).isEqualTo(0.5);
    }
}
