package dev.lockstep.artifacts;

import dev.lockstep.value.Limits;
import org.jspecify.annotations.Nullable;

/**
 * An agent's options for files.
 *
 * @param artifactStore {@code s3://BUCKET/PREFIX} or a folder's absolute path; null if agents hold the files
 * @param cacheBytes how much it keeps of what it has fetched
 */
public record StorageSettings(@Nullable String artifactStore, long cacheBytes) {
    public static final StorageSettings DEFAULT = new StorageSettings(null, 10L * Limits.KIB * Limits.MIB);
    public static final String S3 = "s3://";
}
