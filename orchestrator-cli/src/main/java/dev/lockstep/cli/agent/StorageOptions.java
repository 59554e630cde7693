package dev.lockstep.cli.agent;

import dev.lockstep.artifacts.StorageSettings;
import dev.lockstep.value.RefusedException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code agent} that say where files are kept. */
final class StorageOptions {
    @Option(
            names = "--artifact-store",
            paramLabel = "URL|DIR",
            description =
                    "Keep files in s3://BUCKET/PREFIX, as the AWS_* variables say, or in a folder that all agents share (on agents' disks).")
    private @Nullable String store;

    @Option(
            names = "--cache-size",
            paramLabel = "SIZE",
            description = "How much it keeps of the files that it has fetched (10g).")
    private @Nullable String cacheSize;

    StorageSettings settings() {
        return new StorageSettings(
                store == null || store.startsWith(StorageSettings.S3) ? store : folder(store),
                cacheSize == null
                        ? StorageSettings.DEFAULT.cacheBytes()
                        : HostOptions.size("--cache-size", cacheSize, 0));
    }

    /** It must exist, since one that is made here would not be shared if its mount is missing. */
    private static String folder(String name) {
        if (name.contains("://")) {
            throw new RefusedException("--artifact-store takes s3://BUCKET/PREFIX or a folder, not " + name);
        }
        Path folder = Path.of(name).toAbsolutePath().normalize();
        if (name.isEmpty() || !Files.isDirectory(folder) || !Files.isWritable(folder)) {
            throw new RefusedException(
                    "--artifact-store " + name + " is not a folder that can be written; make or mount it first");
        }
        return folder.toString();
    }
}
