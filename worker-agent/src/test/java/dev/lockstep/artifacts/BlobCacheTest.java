package dev.lockstep.artifacts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.Owner;
import dev.lockstep.files.TestFiles;
import dev.lockstep.workspace.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BlobCacheTest {
    private static final Owner FIRST = new Owner("1-1.job-1-1-1");
    private static final Owner SECOND = new Owner("1-1.job-2-2-1");

    @TempDir
    Path folder;

    private final AtomicInteger fetches = new AtomicInteger();
    private BlobCache cache;

    @BeforeEach
    void open() {
        cache = new BlobCache(new Scratch(folder), 3_000);
    }

    private void read(Owner owner, int seed) {
        Blob blob = Blob.of(TestFiles.noise(1_000, seed));
        assertThat(cache.get(owner, blob.hash(), () -> {
                            fetches.incrementAndGet();
                            return blob;
                        })
                        .content())
                .isEqualTo(blob.content());
    }

    @Test
    void manyReadersFetchABlobOnce() {
        IntStream.range(0, 50).parallel().forEach(reader -> read(FIRST, 1));
        assertThat(fetches).hasValue(1);
    }

    @Test
    void theBlobThatWasUsedLongestAgoGoesFirst() {
        List.of(1, 2, 3, 1, 4, 1, 3).forEach(seed -> read(FIRST, seed));
        assertThat(fetches).hasValue(4);
        assertThat(TestFiles.filesIn(folder)).hasSize(3);
        read(FIRST, 2);
        assertThat(fetches).hasValue(5);
    }

    @Test
    void aDamagedBlobIsFetchedAgain() throws IOException {
        read(FIRST, 1);
        TestFiles.flipByte(TestFiles.filesIn(folder).get(0));
        read(FIRST, 1);
        assertThat(fetches).hasValue(2);
    }

    @Test
    void blobsGoWithTheirOwner() {
        read(FIRST, 1);
        read(SECOND, 2);
        cache.drop(FIRST);
        assertThat(TestFiles.filesIn(folder))
                .singleElement()
                .satisfies(file -> assertThat(file).hasBinaryContent(TestFiles.noise(1_000, 2)));
    }
}
