package dev.lockstep.cli.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.cli.common.Terminal;
import dev.lockstep.client.internal.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.junit.jupiter.api.Test;

class JsonArrayTest {
    private static String[] linesOf(String text, boolean carriageReturnEndsLine) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        JsonArray array = new JsonArray(new Terminal(out, OutputStream.nullOutputStream()), "");
        array.ofLines(carriageReturnEndsLine).write(text.getBytes(UTF_8));
        array.end();
        return Json.MAPPER.readValue(out.toByteArray(), String[].class);
    }

    @Test
    void aLongLineIsOneStringWithEveryCharacterWhole() throws IOException {
        String line = "a\"€😀\t".repeat(10_000);
        assertThat(linesOf(line + "\n\nlast\n", false)).containsExactly(line, "", "last");
    }

    @Test
    void aCarriageReturnEndsALineOnlyIfAskedTo() throws IOException {
        assertThat(linesOf("a\r\nb\rc\n", false)).containsExactly("a\r", "b\rc");
        assertThat(linesOf("a\r\nb\rc\n", true)).containsExactly("a", "b", "c");
    }
}
