package dev.lockstep.workspace;

import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lists and deletes folders, including those that tasks have made read-only. */
public final class Folders {
    private static final Logger LOG = LoggerFactory.getLogger(Folders.class);

    private Folders() {}

    /** Deletes a file or a tree, following no link. What cannot be deleted is logged and left. */
    public static void delete(Path path) {
        try {
            deleteTree(path);
        } catch (IOException e) {
            LOG.warn("cannot delete {}: {}", path, Text.printable(FileErrors.describe(e)));
        }
    }

    private static void deleteTree(Path path) throws IOException {
        try {
            deleteContent(path);
        } catch (NoSuchFileException e) {
            // Another thread has deleted it.
        }
        Files.deleteIfExists(path);
    }

    /** Empties a folder. Anything else is left as it is. */
    static void deleteContent(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            // Some tools, such as Go's, leave read-only folders.
            Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
            try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
                for (Path child : children) {
                    deleteTree(child);
                }
            } catch (DirectoryIteratorException e) {
                throw e.getCause();
            }
        }
    }

    /** The entries of a folder, or an empty list if it is missing. */
    public static List<Path> list(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        try (Stream<Path> children = Files.list(folder)) {
            return children.toList();
        }
    }
}
