package dev.lockstep.holders;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import dev.lockstep.blobs.BlobId;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.Owner;
import dev.lockstep.blobs.SetId;
import dev.lockstep.files.StoredFiles;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.ExternalSort;
import dev.lockstep.value.SpillBuffer;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds which stores have each of an owner's sets whole, by the number of its blobs. The sets may be millions. */
public final class CopyCount implements AutoCloseable {
    private static final String EXPECTED = "";

    private final Owner owner;

    /** A set's name, a store's name, and how many blobs and bytes that has of it, with a NUL between them. */
    private final ExternalSort counts = new ExternalSort(SpillBuffer.temporary());

    /** An expected set, and the names of the stores that have it whole. */
    public record Copies(SetId set, long bytes, List<String> holders) {}

    /** Takes the result for one set. */
    public interface Visitor {
        void visit(Copies copies) throws IOException;
    }

    public CopyCount(Owner owner) {
        this.owner = owner;
    }

    public void expect(StoredFiles files) throws IOException {
        add(files.id(), EXPECTED, files.summary().blobs(), files.summary().bytes());
    }

    /** Expects whatever this store has. */
    public void expectAllOf(BlobStore store) throws IOException {
        count(store, EXPECTED);
    }

    /** Counts what a store has, under this name. */
    public void count(BlobStore store, String name) throws IOException {
        SetSums sums = new SetSums(name);
        store.list(owner, sums);
        sums.flush();
    }

    private void add(SetId set, String store, long blobs, long bytes) throws IOException {
        counts.add(Bytes.of(set.name() + "\0" + store + "\0" + blobs + "\0" + bytes)
                .array());
    }

    public void forEachExpected(Visitor visitor) throws IOException {
        String set = "";
        Map<String, Long> blobs = new TreeMap<>();
        long bytes = 0;
        for (Iterator<byte[]> lines = counts.sorted(); lines.hasNext(); ) {
            List<String> line = Splitter.on('\0').splitToList(new String(lines.next(), UTF_8));
            if (!line.get(0).equals(set)) {
                visitIfExpected(set, bytes, blobs, visitor);
                set = line.get(0);
                blobs.clear();
                bytes = 0;
            }
            blobs.merge(line.get(1), Long.parseLong(line.get(2)), Long::sum);
            bytes += line.get(1).equals(EXPECTED) ? Long.parseLong(line.get(3)) : 0;
        }
        visitIfExpected(set, bytes, blobs, visitor);
    }

    private void visitIfExpected(String set, long bytes, Map<String, Long> blobsByStore, Visitor visitor)
            throws IOException {
        Long expected = blobsByStore.remove(EXPECTED);
        if (expected != null) {
            blobsByStore.values().removeIf(count -> count < expected);
            visitor.visit(new Copies(new SetId(owner, set), bytes, List.copyOf(blobsByStore.keySet())));
        }
    }

    @Override
    public void close() {
        counts.close();
    }

    /** Sums the neighbouring entries of a listing that are of one set. */
    private final class SetSums implements BlobStore.Visitor {
        private final String store;
        private @Nullable SetId set;
        private long blobs;
        private long bytes;

        SetSums(String store) {
            this.store = store;
        }

        @Override
        public void visit(BlobId blob, int length) throws IOException {
            if (!blob.set().equals(set)) {
                flush();
                set = blob.set();
            }
            blobs++;
            bytes += length;
        }

        void flush() throws IOException {
            if (set != null) {
                add(set, store, blobs, bytes);
            }
            blobs = 0;
            bytes = 0;
        }
    }
}
