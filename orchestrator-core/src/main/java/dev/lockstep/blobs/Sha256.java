package dev.lockstep.blobs;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import java.util.ServiceLoader;

/**
 * Computes SHA-256. The JDK's is fast only under the optimising compiler, which {@code bin/lockstep} leaves off, so an
 * installation registers a native one in {@code META-INF/services}.
 */
public interface Sha256 {
    /** The one that this process uses. */
    Sha256 INSTALLED = ServiceLoader.load(Sha256.class, Sha256.class.getClassLoader())
            .findFirst()
            .orElse(Sha256::ofJdk);

    HashCode hash(byte[] bytes, int from, int length);

    static HashCode ofJdk(byte[] bytes, int from, int length) {
        return Hashing.sha256().hashBytes(bytes, from, length);
    }
}
