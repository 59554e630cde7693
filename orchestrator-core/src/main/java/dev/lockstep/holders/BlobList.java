package dev.lockstep.holders;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.BlobStore;
import dev.lockstep.blobs.SetId;
import dev.lockstep.value.SpillBuffer;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;

/** The hashes and lengths of a set's blobs, of which there may be a million. */
final class BlobList implements AutoCloseable {
    private static final int ENTRY_BYTES = Blob.HASH_BYTES + Integer.BYTES;

    private final SpillBuffer entries = SpillBuffer.temporary();
    private long bytes;

    record Entry(HashCode hash, int length) {}

    static BlobList of(BlobStore store, SetId set) throws IOException {
        BlobList list = new BlobList();
        DataOutputStream out = new DataOutputStream(list.entries);
        store.list(set, (blob, length) -> {
            out.write(blob.hash().asBytes());
            out.writeInt(length);
            list.bytes += length;
        });
        if (list.size() == 0) {
            throw new IOException(store.name() + " no longer has the files");
        }
        return list;
    }

    int size() {
        return (int) (entries.size() / ENTRY_BYTES);
    }

    long bytes() {
        return bytes;
    }

    Entry get(int index) throws IOException {
        DataInputStream in = new DataInputStream(entries.open((long) index * ENTRY_BYTES, (index + 1L) * ENTRY_BYTES));
        return new Entry(Blob.readHash(in), in.readInt());
    }

    @Override
    public void close() {
        entries.discard();
    }
}
