package dev.lockstep.workspace;

import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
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
    private @Nullable Map<String, String> written;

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

    /** Brings the files up to date. If they are, it does not touch the disk. */
    public synchronized void flush() throws IOException {
        if (wanted.equals(written)) {
            return;
        }
        Map<String, String> before = written == null ? Map.of() : written;
        written = null;
        Files.createDirectories(folder);
        for (Path file : Folders.list(folder)) {
            if (!wanted.containsKey(file.getFileName().toString())) {
                Folders.delete(file);
            }
        }
        for (Map.Entry<String, String> setting : wanted.entrySet()) {
            if (!setting.getValue().equals(before.get(setting.getKey()))) {
                replace(setting.getKey(), setting.getValue());
            }
        }
        written = wanted;
    }

    private void replace(String key, String value) throws IOException {
        // Beside the folder, so that a task that lists it sees only keys.
        Path draft = folder.resolveSibling("config-" + UUID.randomUUID());
        try {
            Path file = folder.resolve(key).normalize();
            if (!folder.equals(file.getParent())) {
                throw new InvalidPathException(key, "not a file name");
            }
            Files.writeString(draft, value);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (InvalidPathException e) {
            LOG.warn("config key '{}' cannot be the name of a file here", Text.printable(key));
        } finally {
            Files.deleteIfExists(draft);
        }
    }
}
