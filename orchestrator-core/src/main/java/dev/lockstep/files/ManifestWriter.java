package dev.lockstep.files;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.value.Limits;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Writes the list of a set's blocks as blobs. The root has a version byte, the number of earlier pages, for each of those
 * its hash and the numbers of its first and last file, and then the last page. A page is a row of blocks. So a small set
 * has one blob for its manifest, and one file of a large set is found with two.
 */
final class ManifestWriter {
    static final int VERSION = 1;

    private static final int PAGE_BYTES = 256 * Limits.KIB;

    private final FileSetWriter.Sink sink;
    private final ByteArrayOutputStream index = new ByteArrayOutputStream();
    private final ByteArrayOutputStream page = new ByteArrayOutputStream();

    /** The first 64 bits of each blob's hash, which tell blobs apart well enough to count them. */
    private final LongStream.Builder blobs = LongStream.builder();

    private int pages;
    private int firstFile;
    private int lastFile;

    ManifestWriter(FileSetWriter.Sink sink) {
        this.sink = sink;
    }

    void add(Block block) throws IOException {
        if (page.size() >= PAGE_BYTES) {
            DataOutputStream entry = new DataOutputStream(index);
            entry.write(store(page).asBytes());
            entry.writeInt(firstFile);
            entry.writeInt(lastFile);
            pages++;
            page.reset();
        }
        firstFile = page.size() == 0 ? block.firstFile() : firstFile;
        lastFile = block.lastFile();
        block.writeTo(new DataOutputStream(page));
        if (block.length() > 0) {
            onStored(block.blob(), block.length());
        }
    }

    /** Stores the root. The result names no holder yet. */
    FileSet finish(int files, long bytes) throws IOException {
        ByteArrayOutputStream root = new ByteArrayOutputStream();
        root.write(VERSION);
        new DataOutputStream(root).writeInt(pages);
        index.writeTo(root);
        page.writeTo(root);
        HashCode hash = store(root);
        return new FileSet(
                hash.toString(),
                files,
                bytes,
                (int) blobs.build().sorted().distinct().count(),
                List.of());
    }

    private HashCode store(ByteArrayOutputStream content) throws IOException {
        Blob blob = Blob.of(content.toByteArray());
        sink.put(blob);
        onStored(blob.hash(), content.size());
        return blob.hash();
    }

    private void onStored(HashCode hash, int length) {
        blobs.add(hash.asLong());
        sink.onStored(hash, length);
    }
}
