package dev.lockstep.workspace;

import dev.lockstep.job.Bytes;
import dev.lockstep.job.Limits;
import dev.lockstep.job.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;

/**
 * The folder with an attempt's output and progress files. One that an attempt left untouched is renamed for the next,
 * which is cheaper than making files, and still lets no late write reach another attempt.
 */
public final class TaskFiles {
    private final Path folder;

    private TaskFiles(Path folder) {
        this.folder = folder;
    }

    static TaskFiles create(Path folder) throws IOException {
        TaskFiles files = new TaskFiles(Files.createDirectory(folder));
        try {
            Files.createFile(files.output());
            Files.createFile(files.progress());
        } catch (IOException e) {
            Folders.delete(folder);
            throw e;
        }
        return files;
    }

    TaskFiles renameTo(Path name) throws IOException {
        return new TaskFiles(Files.move(folder, name, StandardCopyOption.ATOMIC_MOVE));
    }

    Path folder() {
        return folder;
    }

    public Path output() {
        return folder.resolve("output");
    }

    public Path progress() {
        return folder.resolve("progress");
    }

    public ProgressFile watchProgress(Secrets secrets) {
        return new ProgressFile(progress(), secrets);
    }

    /** What the attempt wrote to its output file, which it may also have replaced or removed. */
    public byte[] readOutput() throws TaskFault {
        long size = output().toFile().length();
        if (size == 0) {
            return Bytes.EMPTY.array();
        }
        if (size > Limits.PHASE_DATA_BYTES) {
            throw new TaskFault("its output of " + Text.size(size) + " is over the limit of "
                    + Text.size(Limits.PHASE_DATA_BYTES) + "; bulk data belongs on shared storage");
        }
        try {
            return Files.readAllBytes(output());
        } catch (IOException e) {
            throw new TaskFault("LOCKSTEP_OUTPUT is no longer a readable file");
        }
    }

    boolean isUntouched() {
        return isEmptyFile(output()) && isEmptyFile(progress());
    }

    private static boolean isEmptyFile(Path file) {
        try {
            BasicFileAttributes found =
                    Files.readAttributes(file, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            return found.isRegularFile() && found.size() == 0;
        } catch (IOException e) {
            return false;
        }
    }
}
