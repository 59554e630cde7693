package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScratchTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "true",
                "echo stale > output",
                "echo 5% > progress",
                "echo stale > output.tmp",
                "mkdir -m 0 .hidden",
                "chmod 0 output",
                "chmod +x progress",
                "chmod 500 .",
                "ln output $1/kept",
                "mv output $1/kept; ln -s $1/kept output",
                "rm progress",
                "rm output; mkfifo output",
                "touch -t 200101010000 output",
                "rm -r $PWD",
                "mv $PWD $1/moved; ln -s $1/moved $PWD"
            })
    void theNextAttemptGetsCleanFiles(String change) throws Exception {
        try (Scratch scratch = new Scratch(folder.resolve("scratch"))) {
            TaskFiles first = scratch.take();
            Path firstOutput = first.output();
            String asNew = describe(first);
            bash(first, change);
            scratch.release(first);

            TaskFiles second = scratch.take();
            Files.writeString(folder.resolve("kept"), "written through a link");

            assertThat(describe(second)).isEqualTo(asNew);
            assertThat(firstOutput).doesNotExist();
        }
    }

    private String describe(TaskFiles files) throws Exception {
        return bash(
                files,
                "[[ ! -L $2 ]]; ls -ld . | cut -c-10; ls -A; ls -l output progress | awk '{print $1, $2, $5}'; find . -mtime +1");
    }

    private String bash(TaskFiles files, String script) throws Exception {
        Process bash = new ProcessBuilder(
                        "bash",
                        "-ec",
                        script,
                        "bash",
                        folder.toString(),
                        files.folder().toString())
                .directory(files.folder().toFile())
                .start();
        String output = new String(bash.getInputStream().readAllBytes(), UTF_8);
        assertThat(bash.waitFor()).as(script).isZero();
        return output;
    }
}
