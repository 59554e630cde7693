package dev.lockstep.blobs;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.lockstep.value.Limits;
import java.io.DataInput;
import java.io.IOException;

/** Some bytes, and the hash that they are known to have. */
public final class Blob {
    /** So small that a blob is checked whole before any of it is used, and one request always carries it. */
    public static final int MAX_BYTES = 4 * Limits.MIB;

    public static final int HASH_BYTES = 32;

    private final HashCode hash;
    private final byte[] content;

    private Blob(byte[] content) {
        this.hash = hash(content, 0, content.length);
        this.content = content;
    }

    /** Takes over the array. */
    public static Blob of(byte[] content) {
        return new Blob(content);
    }

    public static Blob checked(HashCode expected, byte[] content) throws DamagedBlobException {
        Blob blob = of(content);
        if (!blob.hash.equals(expected)) {
            throw new DamagedBlobException();
        }
        return blob;
    }

    public static HashCode hash(byte[] bytes, int from, int length) {
        return Hashing.sha256().hashBytes(bytes, from, length);
    }

    public static HashCode readHash(DataInput in) throws IOException {
        byte[] hash = new byte[HASH_BYTES];
        in.readFully(hash);
        return HashCode.fromBytes(hash);
    }

    public HashCode hash() {
        return hash;
    }

    /** The backing array, which the caller must not change. */
    public byte[] content() {
        return content;
    }
}
