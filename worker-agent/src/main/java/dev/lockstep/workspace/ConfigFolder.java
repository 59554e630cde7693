package dev.lockstep.workspace;

import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The folder {@code LOCKSTEP_CONFIG}: one file per key of the cluster's config. A reader never sees half a value. */
public final class ConfigFolder {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigFolder.class);

    private final Path folder;
    private Map<String, String> wanted = Map.of();
    private final Map<String, Written> written = new HashMap<>();
    private @Nullable FileStamp folderStamp;

    /** A key's value, and its file as it was written. The stamp is null if the key cannot name a file. */
    private record Written(String value, @Nullable FileStamp stamp) {}

    public ConfigFolder(Path folder) {
        this.folder = folder;
    }

    public Path path() {
        return folder;
    }

    /** Sets what {@link #flush} will write. */
    public synchronized void set(Map<String, String> config) {
        wanted = Map.copyOf(config);
    }

    /**
     * Brings the files up to date, and undoes what a task has done to them, since all jobs share the folder. If nothing
     * has changed, it costs one {@code stat} for the folder and one for each key.
     */
    public synchronized void flush() throws IOException {
        boolean changed =
                written.keySet().retainAll(wanted.keySet()) || folderStamp == null || !folderStamp.matches(folder);
        if (changed) {
            folderStamp = null;
            removeUnknownFiles();
        }
        for (Map.Entry<String, String> setting : wanted.entrySet()) {
            if (!isCurrent(setting.getKey(), setting.getValue())) {
                changed = true;
                written.put(
                        setting.getKey(),
                        new Written(setting.getValue(), replace(setting.getKey(), setting.getValue())));
            }
        }
        if (changed) {
            folderStamp = stamp(folder);
        }
    }

    private void removeUnknownFiles() throws IOException {
        if (!Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
            Folders.delete(folder);
            Files.createDirectories(folder);
        }
        if (!Files.isWritable(folder) || !Files.isReadable(folder) || !Files.isExecutable(folder)) {
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
        }
        for (Path file : Folders.list(folder)) {
            if (!wanted.containsKey(file.getFileName().toString()) || Files.isDirectory(file)) {
                Folders.delete(file);
            }
        }
    }

    private boolean isCurrent(String key, String value) {
        Written last = written.get(key);
        return last != null
                && last.value().equals(value)
                && (last.stamp() == null || last.stamp().matches(folder.resolve(key)));
    }

    /**
     * Sets a precise modification time first. The kernel's own file times are coarse, so a task's write then changes
     * the time even within the same clock tick.
     */
    private static FileStamp stamp(Path path) throws IOException {
        Files.setLastModifiedTime(path, FileTime.from(Instant.now()));
        return FileStamp.of(path);
    }

    private @Nullable FileStamp replace(String key, String value) throws IOException {
        // The temporary file is outside the folder, so that a task that lists the folder sees only keys.
        Path temporary = folder.resolveSibling("config-" + UUID.randomUUID());
        try {
            Path file = folder.resolve(key).normalize();
            if (!folder.equals(file.getParent())) {
                throw new InvalidPathException(key, "not a file name");
            }
            Files.writeString(temporary, value);
            Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
            return stamp(file);
        } catch (InvalidPathException e) {
            LOG.warn("config key '{}' cannot be the name of a file here", Text.printable(key));
            return null;
        } finally {
            Files.deleteIfExists(temporary);
        }
    }
}
