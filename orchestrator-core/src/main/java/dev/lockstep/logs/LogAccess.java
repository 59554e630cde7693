package dev.lockstep.logs;

import dev.lockstep.connection.ClusterKey;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a reader needs to fetch logs from workers.
 *
 * @param dataFolder where the workers of local runs keep their files
 * @param local whether all jobs ran here, so that no worker has to be running
 * @param tls what to trust for workers that serve HTTPS; null for the JVM's default
 */
public record LogAccess(
        Path dataFolder,
        boolean local,
        ClusterKey key,
        @Nullable SSLContext tls) {}
