package dev.lockstep.blobs;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.HashCode;
import dev.lockstep.value.Limits;
import java.io.DataInput;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Some bytes, and the hash that they are known to have. A blob has one user at a time. Closing it is optional, and lets its
 * array be used again.
 */
public final class Blob implements AutoCloseable {
    /** So small that a blob is checked whole before any of it is used, and one request always carries it. */
    public static final int MAX_BYTES = 4 * Limits.MIB;

    public static final int HASH_BYTES = 32;

    /** A large file is all blobs of the largest size. New arrays for them would cost a small heap a third of its time. */
    private static final Queue<WeakReference<byte[]>> SPARE = new ArrayBlockingQueue<>(8);

    private final HashCode hash;
    private byte @Nullable [] content;

    private Blob(byte[] content) {
        this.hash = hash(content, 0, content.length);
        this.content = content;
    }

    /** An array for the content of a blob. It may have old bytes in it. */
    public static byte[] allocate(int length) {
        for (WeakReference<byte[]> spare; length == MAX_BYTES && (spare = SPARE.poll()) != null; ) {
            byte[] array = spare.get();
            if (array != null) {
                return array;
            }
        }
        return new byte[length];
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
        return Sha256.INSTALLED.hash(bytes, from, length);
    }

    public static HashCode readHash(DataInput in) throws IOException {
        byte[] hash = new byte[HASH_BYTES];
        in.readFully(hash);
        return HashCode.fromBytes(hash);
    }

    public HashCode hash() {
        return hash;
    }

    /** The backing array, which the caller must neither change nor use after {@link #close}. */
    public byte[] content() {
        return requireNonNull(content, "the blob is closed");
    }

    @Override
    public void close() {
        if (content != null && content.length == MAX_BYTES) {
            SPARE.offer(new WeakReference<>(content));
        }
        content = null;
    }
}
