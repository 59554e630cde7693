package dev.lockstep.value;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;

/**
 * The one place that puts a file error into words. The message of the JDK's commonest exceptions is only the file's
 * name, so never show it to a user: use one of these methods.
 */
public final class FileErrors {
    private FileErrors() {}

    /** The reason alone, such as "permission denied", for a message that names the file itself. */
    public static String reason(Exception failure) {
        if (failure instanceof NoSuchFileException) {
            return "no such file or folder";
        }
        if (failure instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (failure instanceof FileAlreadyExistsException) {
            return "a file is in the way";
        }
        if (failure instanceof FileSystemLoopException) {
            return "its links form a loop";
        }
        return failure instanceof FileSystemException file
                ? Objects.requireNonNullElse(file.getReason(), "cannot be used")
                : Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }

    /** The reason, after the file's name if the exception has one: "/data/list: permission denied". */
    public static String describe(IOException failure) {
        return failure instanceof FileSystemException file && file.getReason() == null
                ? file.getFile() + ": " + reason(failure)
                : Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }

    /** "cannot read /data/list: permission denied". It names the file that failed, which may lie below the path. */
    public static String cannotRead(Path path, IOException failure) {
        if (failure instanceof FileSystemException file) {
            return "cannot read " + file.getFile() + ": " + reason(failure);
        }
        return "cannot read " + path + ": " + (Files.isDirectory(path) ? "it is a folder" : reason(failure));
    }

    /** A refusal that says what was attempted, such as "cannot use the folder /data", and why it failed. */
    public static RefusedException refusal(String attempt, Exception failure) {
        // The file in the way is often a parent of the path that the attempt names.
        String reason = failure instanceof FileAlreadyExistsException exists ? describe(exists) : reason(failure);
        return new RefusedException(attempt + ": " + reason, failure);
    }
}
