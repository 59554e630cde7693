package dev.lockstep.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.value.RefusedException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterKeyTest {
    private static final String TEXT = "0123456789abcdef0123456789abcdef";

    @TempDir
    Path folder;

    private Path write(String content, String permissions) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, null, null), content);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(permissions));
    }

    @Test
    void aNewKeyIsPrivateAndIsNeverReplaced() throws IOException {
        Path file = folder.resolve("config/lockstep/cluster.key");

        ClusterKey key = ClusterKey.generate(file);

        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-------");
        assertThatThrownBy(() -> ClusterKey.generate(file))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("exists already");
        assertThat(ClusterKey.readOrGenerate(file).fingerprint()).isEqualTo(key.fingerprint());
        assertThat(ClusterKey.generate(folder.resolve("other")).fingerprint()).isNotEqualTo(key.fingerprint());
        assertThat(file.getParent().toFile().list()).containsExactly("cluster.key");
    }

    @Test
    void concurrentGeneratorsGetTheSameKey() {
        Path file = folder.resolve("cluster.key");

        assertThat(IntStream.range(0, 16)
                        .parallel()
                        .mapToObj(racer -> ClusterKey.readOrGenerate(file).fingerprint())
                        .distinct())
                .hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"rw-r--r--", "rw-r-----", "rw-----w-"})
    void aFileThatIsOpenToOthersIsRefused(String permissions) throws IOException {
        Path file = write(TEXT, permissions);

        assertThatThrownBy(() -> ClusterKey.readOrGenerate(file))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("chmod 600 " + file)
                .hasMessageNotContaining(TEXT);
    }

    @Test
    void anEditorsLineEndingsAndByteOrderMarkDoNotChangeTheKey() throws IOException {
        assertThat(ClusterKey.read(write("\uFEFF" + TEXT + "\r\n\r\n", "r--------"))
                        .hmac("message"))
                .isEqualTo(ClusterKey.read(write(TEXT, "rw-------")).hmac("message"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "hunter2", TEXT + "\n" + TEXT})
    void aMalformedKeyIsRefused(String content) throws IOException {
        Path file = write(content, "rw-------");

        assertThatThrownBy(() -> ClusterKey.read(file))
                .isInstanceOf(RefusedException.class)
                .hasMessageStartingWith(file + " is not a cluster key");
    }

    @Test
    void aMissingFileSaysHowToGetOne() {
        assertThatThrownBy(() -> ClusterKey.read(folder.resolve("none")))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining("lockstep keygen");
    }

    @Test
    void noTwoUsesShareASecretAndNoneShowsTheKey() throws IOException {
        ClusterKey key = ClusterKey.read(write(TEXT, "rw-------"));

        assertThat(List.of(key.derive("acl"), key.derive("sasl client"), key.hmac("a"), key.hmac("b"), key.toString()))
                .doesNotHaveDuplicates()
                .noneMatch(secret -> secret.contains(TEXT));
    }
}
