package dev.lockstep.workspace;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The folder for temporary files, which is deleted when the registration ends. It holds attempts' files, phases'
 * inputs and scripts, and the cache of fetched blobs.
 */
public final class Scratch implements AutoCloseable {
    private final Path root;
    private final Path folder;
    private final AtomicLong names = new AtomicLong();
    private final Queue<TaskFiles> spare = new ConcurrentLinkedQueue<>();
    private volatile boolean created;

    public Scratch(Path root) {
        this.root = root;
        this.folder = root.resolve(UUID.randomUUID().toString().substring(0, 8));
    }

    /**
     * Deletes what a killed agent left. This must not happen before this agent has registered, since another with the same
     * name may be running tasks here.
     */
    public synchronized void deleteLeftovers() throws IOException {
        Folders.list(root).stream().filter(other -> !other.equals(folder)).forEach(Folders::delete);
    }

    private synchronized void create() throws IOException {
        if (!created) {
            deleteLeftovers();
            Files.createDirectories(folder);
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
            created = true;
        }
    }

    /** A path in the folder that has never been used. */
    public Path newPath(String purpose) throws IOException {
        if (!created) {
            create();
        }
        return folder.resolve(purpose + "-" + names.incrementAndGet());
    }

    public TaskFiles take() throws IOException {
        Path name = newPath("task");
        TaskFiles used = spare.poll();
        try {
            return used == null ? TaskFiles.create(name) : used.renameTo(name);
        } catch (IOException e) {
            // If the folder was deleted, the next attempt creates it again.
            created = Files.isDirectory(folder);
            throw e;
        }
    }

    /** Returns an attempt's files for reuse. The attempt's processes must have ended. */
    public void release(TaskFiles files) {
        if (files.reset()) {
            spare.add(files);
        } else {
            Folders.delete(files.folder());
        }
    }

    @Override
    public void close() {
        Folders.delete(folder);
    }
}
