package dev.lockstep.workspace;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FoldersTest {
    @TempDir
    Path top;

    @Test
    void deleteRemovesReadOnlyFoldersAndFollowsNoLink() throws IOException {
        Path outside =
                Files.createFile(Files.createDirectory(top.resolve("outside")).resolve("precious"));
        Path locked = Files.createDirectories(top.resolve("work/locked"));
        Files.createSymbolicLink(locked.resolve("link"), outside.getParent());
        Files.setPosixFilePermissions(locked, Set.of());

        Folders.delete(top.resolve("work"));

        assertThat(top.resolve("work")).doesNotExist();
        assertThat(outside).exists();
    }

    @Test
    void theConfigFolderHoldsExactlyTheKeys() throws IOException {
        Path folder = Files.createDirectory(top.resolve("config"));
        Files.writeString(folder.resolve("stale"), "from before a restart");
        ConfigFolder config = new ConfigFolder(folder);

        config.set(Map.of("rate", "1", "dropped", "x"));
        config.flush();
        config.set(Map.of("rate", "é\n2", "../escaped", "x"));
        config.flush();

        assertThat(Folders.list(top)).containsExactly(folder);
        assertThat(Folders.list(folder)).containsExactly(folder.resolve("rate"));
        assertThat(Files.readString(folder.resolve("rate"))).isEqualTo("é\n2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "printf 2 > config/rate",
                "sed -i s/1/2/ config/rate",
                "mv config/rate config/mine",
                "touch config/mine",
                "rm config/rate && mkdir config/rate",
                "chmod 0 config",
                "rm -r config",
                "rm -r config && ln -s outside config"
            })
    void whatATaskDoesToTheConfigFolderIsUndone(String command) throws IOException, InterruptedException {
        Path outside =
                Files.createFile(Files.createDirectory(top.resolve("outside")).resolve("precious"));
        Path folder = top.resolve("config");
        ConfigFolder config = new ConfigFolder(folder);
        config.set(Map.of("rate", "1"));
        config.flush();
        assertThat(new ProcessBuilder("sh", "-c", command)
                        .directory(top.toFile())
                        .start()
                        .waitFor())
                .isZero();

        config.flush();

        assertThat(Folders.list(folder)).containsExactly(folder.resolve("rate"));
        assertThat(folder.resolve("rate")).hasContent("1");
        assertThat(outside).exists();
    }
}
