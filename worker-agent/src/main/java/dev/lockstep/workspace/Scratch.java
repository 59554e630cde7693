package dev.lockstep.workspace;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;

/** The files that last no longer than a registration: attempts' files, and phases' inputs and scripts. */
public final class Scratch implements AutoCloseable {
    private final Path root;
    private final Path folder;
    private final AtomicLong names = new AtomicLong();
    private final Queue<TaskFiles> spare = new ConcurrentLinkedQueue<>();
    private volatile boolean made;

    public Scratch(Path root) {
        this.root = root;
        this.folder = root.resolve(UUID.randomUUID().toString().substring(0, 8));
    }

    /**
     * Makes the folder at its first use, and clears what a killed agent left. That waits until there is work, because
     * until this agent is registered a namesake may still be running tasks here.
     */
    private synchronized void make() throws IOException {
        if (!made) {
            Folders.list(root).forEach(Folders::delete);
            Files.createDirectories(folder);
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
            made = true;
        }
    }

    /** A path that nothing has had before. */
    public Path newPath(String purpose) throws IOException {
        if (!made) {
            make();
        }
        return folder.resolve(purpose + "-" + names.incrementAndGet());
    }

    public TaskFiles take() throws IOException {
        Path name = newPath("task");
        TaskFiles used = spare.poll();
        try {
            return used == null ? TaskFiles.create(name) : used.renameTo(name);
        } catch (IOException e) {
            // If somebody has removed the folder, the next attempt makes it again.
            made = Files.isDirectory(folder);
            throw e;
        }
    }

    /** Takes back the files of an attempt whose processes are gone. */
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
