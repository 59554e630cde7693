package dev.lockstep.artifacts;

import static java.util.Objects.requireNonNull;

import com.google.common.hash.HashCode;
import com.sun.jna.FunctionMapper;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.Sha256;
import dev.lockstep.value.Limits;
import java.util.Map;

/** SHA-256 from OpenSSL 3, which uses the processor's instructions for it. A host without that library gets the JDK's. */
public final class OpenSslSha256 implements Sha256 {
    /** For less, the native calls cost more than they save. */
    private static final int LEAST_BYTES = 512;

    /** Room for a {@code SHA256_CTX}, which has 112. */
    private static final int STATE_BYTES = 256;

    private static final int SLICE_BYTES = 64 * Limits.KIB;

    @Override
    public HashCode hash(byte[] bytes, int from, int length) {
        if (length < LEAST_BYTES || !Libcrypto.LOADED) {
            return Sha256.ofJdk(bytes, from, length);
        }
        try (Memory memory = new Memory(STATE_BYTES + Math.min(length, SLICE_BYTES))) {
            long state = Pointer.nativeValue(memory);
            long slice = state + STATE_BYTES;
            Libcrypto.init(state);
            for (int done = 0; done < length; done += SLICE_BYTES) {
                int count = Math.min(SLICE_BYTES, length - done);
                memory.write(STATE_BYTES, bytes, from + done, count);
                Libcrypto.update(state, slice, count);
            }
            Libcrypto.finish(slice, state);
            return HashCode.fromBytes(memory.getByteArray(STATE_BYTES, Blob.HASH_BYTES));
        }
    }

    /** Loaded at the first use. Addresses and sizes are passed as {@code long}, which suits 64-bit hosts alone. */
    private static final class Libcrypto {
        private static final Map<String, String> FUNCTIONS =
                Map.of("init", "SHA256_Init", "update", "SHA256_Update", "finish", "SHA256_Final");
        static final boolean LOADED = load();

        private static boolean load() {
            try {
                if (!Platform.isLinux() || !Platform.is64Bit()) {
                    return false;
                }
                FunctionMapper names = (library, method) -> requireNonNull(FUNCTIONS.get(method.getName()));
                Native.register(
                        Libcrypto.class,
                        NativeLibrary.getInstance("libcrypto.so.3", Map.of(Library.OPTION_FUNCTION_MAPPER, names)));
                return true;
            } catch (LinkageError e) {
                return false;
            }
        }

        static native int init(long state);

        static native int update(long state, long bytes, long length);

        static native int finish(long hash, long state);
    }
}
