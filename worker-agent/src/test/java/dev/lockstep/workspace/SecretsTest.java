package dev.lockstep.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Maps;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretsTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            abc       | xabcx abc  | x***x ***
            abc       | ab abab    | ab abab
            aab       | aaab       | a***
            abc bcd   | abcd       | ***
            ab abcdef | abcde abcdef | ***cde ***
            """)
    void secretsAreHiddenWhereverTheWritesSplitThem(String values, String text, String expected) throws IOException {
        Secrets secrets = new Secrets(Maps.toMap(List.of(values.split(" ")), Bytes::of));
        byte[] bytes = text.getBytes(UTF_8);

        for (int size = 1; size <= bytes.length; size++) {
            ByteArrayOutputStream log = new ByteArrayOutputStream();
            try (OutputStream masking = secrets.masking(log)) {
                for (int at = 0; at < bytes.length; at += size) {
                    masking.write(bytes, at, Math.min(size, bytes.length - at));
                }
            }
            assertThat(log.toString(UTF_8)).as("in writes of %d", size).isEqualTo(expected);
        }
    }

    @Test
    void onlyWhatMayStartASecretIsHeldBack() throws IOException {
        ByteArrayOutputStream log = new ByteArrayOutputStream();

        new Secrets(Map.of("S", Bytes.of("secret"))).masking(log).write("so far: sec".getBytes(UTF_8));

        assertThat(log.toString(UTF_8)).isEqualTo("so far: ");
    }

    @Test
    void theLongLinesOfASecretAreHiddenOnTheirOwnToo() throws Exception {
        Files.writeString(folder.resolve("KEY"), "{\r\nprivate-part\r\n}\r\n");

        Secrets secrets = Secrets.read(List.of("KEY"), folder);

        assertThat(secrets.values()).containsEntry("KEY", Bytes.of("{\r\nprivate-part\r\n}"));
        assertThat(secrets.mask("{ private-part }".getBytes(UTF_8)))
                .asString(UTF_8)
                .isEqualTo("{ *** }");
    }

    @Test
    void aSecretThatCannotBeAVariableIsNamedAndNotShown() throws IOException {
        Files.writeString(folder.resolve("LONG"), "x".repeat(Limits.VALUE_BYTES + 1));

        assertThatThrownBy(() -> Secrets.read(List.of("LONG"), folder))
                .hasMessage("the secret LONG is over the limit of 64 KiB");
        assertThatThrownBy(() -> Secrets.read(List.of("LONG"), null)).hasMessageContaining("--secrets-dir");
    }
}
