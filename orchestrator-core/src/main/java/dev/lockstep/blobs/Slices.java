package dev.lockstep.blobs;

import dev.lockstep.value.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/**
 * Reads and writes large arrays in small calls. The JDK copies each call's bytes through a native buffer of their size,
 * which it keeps for the thread, and which counts against a limit as low as the heap's.
 */
public final class Slices {
    static final int BYTES = 128 * Limits.KIB;

    private Slices() {}

    public static void write(OutputStream out, byte[] bytes, int from, int length) throws IOException {
        for (int done = 0; done < length; done += BYTES) {
            out.write(bytes, from + done, Math.min(BYTES, length - done));
        }
    }

    /** Returns false if the stream ends first. */
    public static boolean read(InputStream in, byte[] bytes, int from, int length) throws IOException {
        for (int done = 0; done < length; done += BYTES) {
            int wanted = Math.min(BYTES, length - done);
            if (in.readNBytes(bytes, from + done, wanted) < wanted) {
                return false;
            }
        }
        return true;
    }

    /** Returns false if the file ends first. */
    public static boolean read(FileChannel file, long position, byte[] bytes, int from, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int count = file.read(ByteBuffer.wrap(bytes, from + done, Math.min(BYTES, length - done)), position + done);
            if (count < 0) {
                return false;
            }
            done += count;
        }
        return true;
    }

    public static void write(FileChannel file, long position, byte[] bytes, int from, int length) throws IOException {
        for (int done = 0; done < length; ) {
            done += file.write(ByteBuffer.wrap(bytes, from + done, Math.min(BYTES, length - done)), position + done);
        }
    }

    public static void copy(OpenBlob blob, OutputStream out) throws IOException {
        byte[] slice = new byte[(int) Math.max(1, Math.min(BYTES, blob.remaining()))];
        for (int count = blob.content().read(slice);
                count >= 0;
                count = blob.content().read(slice)) {
            out.write(slice, 0, count);
        }
    }
}
