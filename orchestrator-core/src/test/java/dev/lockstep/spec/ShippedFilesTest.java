package dev.lockstep.spec;

import static dev.lockstep.spec.JobText.problems;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.job.definition.Submission;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShippedFilesTest {
    @TempDir
    private Path source;

    @TempDir
    private Path worker;

    @Test
    void filesArriveWithTheirContentAndRunBits() throws IOException {
        String longName = "lib/" + "n".repeat(200);
        write(longName, "long");
        write(".lockstep/state", "local");
        Files.setPosixFilePermissions(write("go.sh", "echo"), PosixFilePermissions.fromString("rwx------"));
        Files.createDirectory(source.resolve("empty"));
        Files.createSymbolicLink(source.resolve("link"), Path.of(longName));

        Path folder = worker.resolve("job");
        ShippedFiles.unpack(pack("., go.sh"), folder);

        assertThat(folder.resolve("go.sh")).hasContent("echo").isExecutable();
        assertThat(Files.isExecutable(folder.resolve(longName))).isFalse();
        assertThat(folder.resolve("link")).hasContent("long");
        assertThat(folder.resolve("empty")).isEmptyDirectory();
        assertThat(folder.resolve(".lockstep")).doesNotExist();
    }

    @Test
    void theSameFilesGiveTheSameBytes() throws IOException {
        Path file = write("a", "1");
        write("b", "2");
        Bytes first = pack("a, b");
        Files.setLastModifiedTime(file, FileTime.fromMillis(5_000));
        assertThat(pack("b, ./a")).isEqualTo(first);
        write("a", "3");
        assertThat(pack("a, b")).isNotEqualTo(first);
    }

    @Test
    void namesEveryPathThatCannotBeShipped() throws IOException {
        Files.createSymbolicLink(source.resolve("broken"), Path.of("nowhere"));
        Files.createSymbolicLink(Files.createDirectory(source.resolve("ring")).resolve("back"), Path.of("."));

        assertThat(problems(() -> pack("gone, ../above, '*.py', broken, ring")))
                .zipSatisfy(
                        List.of("no such file", "outside the job file's folder", "patterns", "broken link", "loop"),
                        (problem, part) -> assertThat(problem).contains(part));
    }

    @Test
    void whatIsOverTheLimitCompressedIsLeftForAnUpload() throws IOException {
        byte[] noise = new byte[Limits.FILES_BYTES + 1];
        new Random(1).nextBytes(noise);
        Files.write(source.resolve("noise"), noise);
        Submission large = JobFile.read(
                Files.writeString(source.resolve("job.yaml"), "files: noise\nphases: [{name: a, run: x}]"), Map.of());
        assertThat(large.spec().largeFiles()).isTrue();
        assertThat(large.files()).isEqualTo(Bytes.EMPTY);
        assertThat(large.uploads())
                .isEqualTo(Map.of(Submission.LARGE_FILES, new Submission.Upload(Bytes.of("noise\0"), noise.length)));
    }

    @Test
    void nothingIsUnpackedOutsideTheFolder() throws IOException {
        Path folder = Files.createDirectory(worker.resolve("job"));
        Files.createSymbolicLink(folder.resolve("left-by-a-task"), source);
        TarArchiveEntry link = new TarArchiveEntry("link", TarConstants.LF_SYMLINK);
        link.setLinkName(source.toString());

        assertRefused(new TarArchiveEntry("a/../../escaped"), folder, "not inside");
        assertRefused(new TarArchiveEntry(source + "/escaped", true), folder, "not inside");
        assertRefused(new TarArchiveEntry("left-by-a-task/escaped"), folder, "through a link");
        assertRefused(link, folder, "neither a file nor a folder");
        assertThat(source).isEmptyDirectory();
        assertThat(worker.resolve("escaped")).doesNotExist();
    }

    @Test
    void anArchiveThatClaimsTooMuchIsRefusedBeforeItIsWritten() throws IOException {
        TarArchiveEntry huge = new TarArchiveEntry("huge");
        huge.setSize(ShippedFiles.UNPACKED_BYTES + 1);
        assertRefused(huge, worker, "over the limit of 1 GiB unpacked");
        assertThat(worker).isEmptyDirectory();
    }

    private static void assertRefused(TarArchiveEntry entry, Path folder, String message) throws IOException {
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        try (GZIPOutputStream packed = new GZIPOutputStream(archive)) {
            new TarArchiveOutputStream(packed).putArchiveEntry(entry);
        }
        assertThatThrownBy(() -> ShippedFiles.unpack(Bytes.wrap(archive.toByteArray()), folder))
                .isInstanceOf(RefusedException.class)
                .hasMessageContaining(message);
    }

    private Path write(String name, String content) throws IOException {
        Files.createDirectories(source.resolve(name).getParent());
        return Files.writeString(source.resolve(name), content);
    }

    private Bytes pack(String files) {
        return JobText.readIn(source, "files: [" + files + "]\nphases: [{name: a, run: x}]")
                .files();
    }
}
