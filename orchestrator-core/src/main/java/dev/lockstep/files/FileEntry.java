package dev.lockstep.files;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.Slices;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A whole file or a folder of a set.
 *
 * @param number the file's number in the set; for a folder, that of the next file
 * @param digest equal for equal contents: the hash of the hashes of each {@link Blob#MAX_BYTES} bytes
 */
public record FileEntry(String name, Piece.Kind kind, int number, long size, HashCode digest) {
    public boolean isFolder() {
        return kind == Piece.Kind.FOLDER;
    }

    static HashCode digest(List<HashCode> pieces) {
        Hasher hasher = Hashing.sha256().newHasher();
        pieces.forEach(piece -> hasher.putBytes(piece.asBytes()));
        return hasher.hash();
    }

    /** The digest that a file of this size would have in a set. */
    public static HashCode digestOf(Path file, long size, Transfer transfer) throws IOException {
        List<HashCode> pieces = new ArrayList<>();
        byte[] piece = new byte[(int) Math.min(size, Blob.MAX_BYTES)];
        try (InputStream in = Files.newInputStream(file)) {
            for (long at = 0; at < size || pieces.isEmpty(); at += Blob.MAX_BYTES) {
                int length = (int) Math.min(piece.length, size - at);
                pieces.add(Blob.hash(piece, 0, Slices.read(in, piece, 0, length) ? length : 0));
                transfer.report();
            }
        }
        return digest(pieces);
    }
}
