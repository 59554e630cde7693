package dev.lockstep.workspace;

import dev.lockstep.value.Limits;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells whether the disk under an agent's folder takes writes. */
public final class Disk {
    private static final int PROBE_BYTES = 256 * Limits.KIB;

    /** More than an attempt and its log need. */
    private static final int PROBE_FILES = 16;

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

    /** As {@link #check}, but it also finds a lack of inodes, a full quota and a disk that has turned read-only. */
    public @Nullable IOException checkByWriting() {
        return file.getUsableSpace() >= PLENTY_BYTES && write(1, 1) == null ? null : probe();
    }

    /** Why real writes fail, or null. Free space alone says nothing of quotas, inodes or the reserve for root. */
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

    /** Whether there are free bytes, so that a write that fails for lack of space must lack something else. */
    public boolean hasFreeBytes() {
        return file.getUsableSpace() >= 2 * PROBE_BYTES;
    }
}
