package dev.lockstep.files;

import static dev.lockstep.files.TestFiles.describe;
import static dev.lockstep.files.TestFiles.noise;
import static dev.lockstep.files.TestFiles.write;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterators;
import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.SetId;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.ExternalSort;
import dev.lockstep.value.FileNames;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.SpillBuffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FileSetTest {
    private static final SetId SET = SetId.parse("1-2.job-3-4-5/0.1");

    @TempDir
    Path source;

    @TempDir
    Path target;

    private final Map<HashCode, Blob> blobs = new ConcurrentHashMap<>();
    private final List<HashCode> asked = new CopyOnWriteArrayList<>();
    private final Transfer transfer = new Transfer(Transfer.Observer.NONE);
    private final BlobSource stored = (files, hash) -> {
        asked.add(hash);
        return Optional.ofNullable(blobs.get(hash))
                .map(FileSetTest::copy)
                .orElseThrow(() -> new FilesUnavailableException("gone", false));
    };

    private static Blob copy(Blob blob) {
        return Blob.of(blob.content().clone());
    }

    private Manifest store() throws IOException {
        try (FileNames names = new FileNames(source, SpillBuffer.temporary());
                Stream<Path> paths = Files.walk(source)) {
            for (Path path : paths.skip(1).toList()) {
                names.add(path, Files.readAttributes(path, BasicFileAttributes.class));
            }
            return load(
                    FileSetWriter.write(source, names.sorted(), blob -> blobs.put(blob.hash(), copy(blob)), transfer));
        }
    }

    private Manifest load(FileSet files) throws IOException {
        return Manifest.load(new StoredFiles(SET, files, "the files"), stored, transfer);
    }

    private void download(Manifest manifest) throws IOException {
        try (Download download = new Download(TargetFolder.inUse(target), stored, transfer)) {
            download.add(manifest, "", file -> true);
            download.finish();
        }
    }

    @Test
    void sizesOnEveryBoundaryArriveIntact() throws IOException {
        for (int size : List.of(0, 1, 256 * Limits.KIB - 1, 256 * Limits.KIB, Blob.MAX_BYTES, Blob.MAX_BYTES + 1)) {
            write(source.resolve("a b/" + size), noise(size, size));
        }
        write(source.resolve("a b-same twice"), new byte[2 * Blob.MAX_BYTES])
                .toFile()
                .setExecutable(true);
        Files.createDirectories(source.resolve("empty/too"));

        Manifest manifest = store();
        download(manifest);

        assertThat(describe(target)).hasSize(10).isEqualTo(describe(source));
        assertThat(manifest.files().summary().files()).isEqualTo(7);
        assertThat(manifest.files().summary().blobs()).isEqualTo(blobs.size());
        manifest.forEachEntry(0, Integer.MAX_VALUE, transfer, entry -> {
            if (!entry.isFolder()) {
                assertThat(FileEntry.digestOf(source.resolve(entry.name()), entry.size(), transfer))
                        .isEqualTo(entry.digest());
            }
        });
    }

    @Test
    void oneFileOfManyIsFoundWithoutTheOthersAndOneChangeLeavesMostBlobs() throws IOException {
        IntFunction<String> name = number -> "%04d".formatted(number) + "x".repeat(240);
        for (int number = 0; number < 3_000; number++) {
            write(source.resolve(name.apply(number)), noise(3_000, number));
        }
        Manifest manifest = store();
        for (int number : List.of(0, 1_500, 2_999)) {
            asked.clear();
            ByteArrayOutputStream content = new ByteArrayOutputStream();
            manifest.writeFile(number, content, transfer);
            assertThat(manifest.file(number, transfer).name()).isEqualTo(name.apply(number));
            assertThat(content.toByteArray()).isEqualTo(noise(3_000, number));
            assertThat(asked).as("a pack, and for the first file a page").hasSizeBetween(number == 0 ? 2 : 1, 2);
        }

        long before =
                blobs.values().stream().mapToLong(blob -> blob.content().length).sum();
        write(source.resolve("0000 new"), noise(10, 0));
        store();
        assertThat(blobs.values().stream()
                                .mapToLong(blob -> blob.content().length)
                                .sum()
                        - before)
                .isLessThan(before / 2);
    }

    @Test
    void aFileHasItsNameOnlyWhenWholeAndTheNextTryFetchesOnlyTheRest() throws IOException {
        byte[] content = noise(2 * Blob.MAX_BYTES + 5, 1);
        write(source.resolve("large"), content);
        Manifest manifest = store();
        Blob last = blobs.remove(Blob.hash(content, 2 * Blob.MAX_BYTES, 5));

        assertThatThrownBy(() -> download(manifest)).hasMessage("gone");
        assertThat(target.resolve("large")).doesNotExist();

        blobs.put(last.hash(), last);
        TestFiles.flipByte(TestFiles.filesIn(target).get(0));
        asked.clear();
        download(manifest);
        assertThat(describe(target)).isEqualTo(describe(source));
        assertThat(asked).containsExactlyInAnyOrder(Blob.hash(content, Blob.MAX_BYTES, Blob.MAX_BYTES), last.hash());
    }

    @Test
    void aFileThatChangesWhileItIsReadIsRefused() throws IOException {
        SourceFile file = SourceFile.of(
                source, write(source.resolve("f"), noise(10, 0)).getFileName().toString(), 0);
        write(source.resolve("f"), noise(11, 0));
        assertThatThrownBy(() -> file.read(0, new byte[10], 0, 10)).hasMessage("'f' changed while it was being read");
    }

    @ParameterizedTest
    @ValueSource(strings = {"../x", "/x", "a/../../x", ".", "a//x", "link/x", "link/y/x"})
    void nothingIsWrittenOutsideTheFolder(String name) throws IOException {
        Files.createSymbolicLink(target.resolve("link"), source);
        ManifestWriter writer = new ManifestWriter(blob -> blobs.put(blob.hash(), blob));
        HashCode empty = Blob.of(new byte[0]).hash();
        writer.add(new Block(empty, List.of(new Piece(name, Piece.Kind.FILE, 0, 0, 0, 0, empty))));
        Manifest manifest = load(writer.finish(1, 0));

        assertThatThrownBy(() -> download(manifest))
                .isInstanceOf(RefusedException.class)
                .hasMessageMatching(".* (does not lead into the folder|is a link, which is not followed)");
        assertThat(source).isEmptyDirectory();
    }

    @Test
    void aLinkInAFilesPlaceIsReplacedAndNotWrittenThrough() throws IOException {
        write(source.resolve("f"), noise(5, 0));
        Manifest manifest = store();
        Path outside = Files.writeString(source.resolve("outside"), "mine");
        Files.createSymbolicLink(target.resolve("f"), outside);
        download(manifest);
        assertThat(outside).hasContent("mine");
        assertThat(target.resolve("f")).hasBinaryContent(noise(5, 0));
    }

    /** Users' stored artifacts have this format. */
    @Test
    void theManifestsBytesAreFixed() throws IOException {
        write(source.resolve("d/f"), "hi".getBytes(UTF_8)).toFile().setExecutable(true);
        String hi = "8f434346648f6b96df89dda901c5176b10a6d83961dd3c1ac88b59b2dc327aa4";
        String nothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
        assertThat(HexFormat.of().formatHex(Manifest.root(store().files(), stored)))
                .isEqualTo(String.join(
                                "",
                                "01 00000000",
                                hi,
                                "00000002",
                                "0001 64 64 00000000 0000000000000000 0000000000000000 00000000",
                                nothing,
                                "0003 642f66 78 00000000 0000000000000002 0000000000000000 00000002",
                                hi)
                        .replace(" ", ""));
    }

    @Test
    void moreValuesThanTheHeapShouldHoldAreSorted() throws IOException {
        List<byte[]> values = IntStream.range(0, 100_000)
                .mapToObj(seed -> noise(seed % 200, seed))
                .toList();
        try (ExternalSort sort = new ExternalSort(SpillBuffer.temporary())) {
            for (byte[] value : values) {
                sort.add(value);
            }
            assertThat(Iterators.elementsEqual(
                            Iterators.transform(sort.sorted(), Bytes::wrap),
                            values.stream()
                                    .sorted(Arrays::compareUnsigned)
                                    .map(Bytes::wrap)
                                    .iterator()))
                    .isTrue();
        }
    }
}
