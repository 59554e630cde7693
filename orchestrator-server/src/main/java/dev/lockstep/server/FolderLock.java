package dev.lockstep.server;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.lockstep.value.FileErrors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** An operating-system lock on a folder. It is released when its process ends, even by a kill. */
final class FolderLock implements AutoCloseable {
    private static final String FILE = "lock";

    /** Closing any channel to a file drops the whole process's locks on it, so one that we hold is never reopened. */
    private static final Set<Path> HELD = new HashSet<>();

    private final Path folder;
    private final FileChannel channel;

    private FolderLock(Path folder, FileChannel channel) {
        this.folder = folder;
        this.channel = channel;
    }

    /** Empty if someone holds it. A missing folder is made, for its owner alone. */
    static synchronized Optional<FolderLock> tryAcquire(Path folder) {
        try {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(
                        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            }
            Path real = folder.toRealPath();
            if (HELD.contains(real)) {
                return Optional.empty();
            }
            FileChannel channel = FileChannel.open(real.resolve(FILE), CREATE, WRITE);
            if (channel.tryLock() == null) {
                channel.close();
                return Optional.empty();
            }
            HELD.add(real);
            return Optional.of(new FolderLock(real, channel));
        } catch (IOException e) {
            throw FileErrors.refusal("cannot use the folder " + folder, e);
        }
    }

    /**
     * Whether any process holds the lock. The check takes a shared lock for a moment, during which {@link #tryAcquire}
     * fails in other processes.
     */
    static synchronized boolean isHeld(Path folder) {
        try {
            if (Files.notExists(folder.resolve(FILE))) {
                return false;
            }
            if (HELD.contains(folder.toRealPath())) {
                return true;
            }
            try (FileChannel channel = FileChannel.open(folder.resolve(FILE), READ)) {
                return channel.tryLock(0, Long.MAX_VALUE, true) == null;
            }
        } catch (IOException e) {
            throw FileErrors.refusal("cannot use the folder " + folder, e);
        }
    }

    Path folder() {
        return folder;
    }

    @Override
    public void close() {
        synchronized (FolderLock.class) {
            try {
                if (channel.isOpen()) {
                    HELD.remove(folder);
                    channel.close();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
