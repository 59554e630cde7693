package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import org.junit.jupiter.api.Test;

class TaskLogTest {
    @Test
    void keepsAtMostTwentyCompleteLastLines() throws IOException {
        TaskLog log = new TaskLog(OutputStream.nullOutputStream());
        assertThat(log.lastLines()).isNull();

        for (int line = 1; line <= 5_000; line++) {
            log.write((line + "\n").getBytes(UTF_8));
        }
        assertThat(log.lastLines()).hasLineCount(20).startsWith("4981\n").endsWith("\n5000");

        log.write(("x".repeat(100_000) + "\nthe end\n").getBytes(UTF_8));
        assertThat(log.lastLines()).isEqualTo("the end");
    }

    @Test
    void aFailedWriteIsRememberedAndNeverReachesTheTask() throws IOException {
        OutputStream broken = OutputStream.nullOutputStream();
        broken.close();
        TaskLog log = new TaskLog(broken);

        log.write("last words".getBytes(UTF_8));

        assertThat(log.failure()).isNotNull();
        assertThat(log.lastLines()).isEqualTo("last words");
    }
}
