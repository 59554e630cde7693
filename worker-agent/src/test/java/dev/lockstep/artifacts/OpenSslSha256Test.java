package dev.lockstep.artifacts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.Sha256;
import dev.lockstep.files.TestFiles;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OpenSslSha256Test {
    @ParameterizedTest
    @ValueSource(ints = {0, 511, 512, 65_535, 65_536, 65_537, 200_000})
    void agreesWithTheJdk(int length) {
        byte[] bytes = TestFiles.noise(length + 10, length);
        assertThat(Sha256.INSTALLED).isInstanceOf(OpenSslSha256.class);
        assertThat(Blob.hash(bytes, 7, length)).isEqualTo(Sha256.ofJdk(bytes, 7, length));
    }
}
