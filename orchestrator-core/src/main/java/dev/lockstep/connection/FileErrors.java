package dev.lockstep.connection;

import dev.lockstep.value.RefusedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** Internal. Says why a file could not be used; the JDK's commonest exceptions give only its name. */
public final class FileErrors {
    private FileErrors() {}

    public static RefusedException refusal(String attempt, Exception cause) {
        return new RefusedException(attempt + ": " + reason(cause), cause);
    }

    private static @Nullable String reason(Exception cause) {
        if (cause instanceof NoSuchFileException) {
            return "no such file or folder";
        }
        if (cause instanceof java.nio.file.AccessDeniedException) {
            return "permission denied";
        }
        if (cause instanceof FileAlreadyExistsException inTheWay) {
            return inTheWay.getFile() + " is not a folder";
        }
        return cause instanceof FileSystemException failure ? failure.getReason() : cause.getMessage();
    }
}
