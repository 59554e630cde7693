package dev.lockstep.workspace;

import dev.lockstep.value.Limits;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Checks whether the disk of an agent's folder can be written. Each check returns the error, or null if there is none.
 */
public final class Disk {
    private static final int PROBE_BYTES = 256 * Limits.KIB;

    /** More files than an attempt and its log need. */
    private static final int PROBE_FILES = 16;

    /**
     * With less free space than this, a real write is tried, since writes can fail while some space is reported free.
     */
    private static final long AMPLE_BYTES = 16L * Limits.MIB;

    private final Path folder;
    private final File file;

    public Disk(Path folder) {
        this.folder = folder;
        this.file = folder.toFile();
    }

    /** The cheapest check: one system call while there is enough space, so it can run after every task. */
    public @Nullable IOException check() {
        return file.getUsableSpace() >= AMPLE_BYTES ? null : probe();
    }

    /**
     * Like {@link #check}, but writes one byte, and so also finds a lack of inodes, a full quota or a read-only disk.
     */
    public @Nullable IOException checkByWriting() {
        return file.getUsableSpace() >= AMPLE_BYTES && write(1, 1) == null ? null : probe();
    }

    /** The thorough check: writes several files. Free space alone does not show quotas, inodes or root's reserve. */
    public @Nullable IOException probe() {
        return write(PROBE_FILES, PROBE_BYTES / PROBE_FILES);
    }

    private synchronized @Nullable IOException write(int files, int bytesEach) {
        List<Path> probes = IntStream.range(0, files)
                .mapToObj(number -> folder.resolve("probe-" + number))
                .toList();
        try {
            Files.createDirectories(folder);
            for (Path probe : probes) {
                Files.write(probe, new byte[bytesEach]);
            }
            return null;
        } catch (IOException e) {
            return e;
        } finally {
            probes.forEach(probe -> probe.toFile().delete());
        }
    }

    /** Whether there is free space, in which case a failed write must have another cause. */
    public boolean hasFreeBytes() {
        return file.getUsableSpace() >= 2 * PROBE_BYTES;
    }
}
