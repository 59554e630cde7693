package dev.lockstep.workspace;

import dev.lockstep.job.Limits;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Tells whether the disk under an agent's folder takes writes. */
public final class Disk {
    private static final int PROBE_BYTES = 256 * Limits.KIB;

    /** A write can fail while a little is still counted as free. */
    private static final long PLENTY_BYTES = 16L * Limits.MIB;

    private final Path folder;
    private final File file;

    public Disk(Path folder) {
        this.folder = folder;
        this.file = folder.toFile();
    }

    /** Why writes fail, or null. It costs one system call while there is room, so it can follow every task. */
    public @Nullable IOException check() {
        return file.getUsableSpace() >= PLENTY_BYTES ? null : probe();
    }

    /** Why a real write fails, or null. Free space alone says nothing of quotas, inodes or the reserve for root. */
    public synchronized @Nullable IOException probe() {
        Path probe = folder.resolve("probe");
        try {
            Files.createDirectories(folder);
            Files.write(probe, new byte[PROBE_BYTES]);
            return null;
        } catch (IOException e) {
            return e;
        } finally {
            Folders.delete(probe);
        }
    }
}
