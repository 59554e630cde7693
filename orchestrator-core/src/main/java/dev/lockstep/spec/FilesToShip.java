package dev.lockstep.spec;

import dev.lockstep.job.definition.Submission;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.FileNames;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** Finds the files and folders that {@code files} names. A link is shipped as what it points to. */
final class FilesToShip extends SimpleFileVisitor<Path> {
    static final String LOCAL_STATE = ".lockstep";

    private final Path root;
    private final SortedMap<String, Path> entries = new TreeMap<>();
    private long bytes;

    FilesToShip(Path root) {
        this.root = root;
    }

    /** Adds a path below the root, which the user wrote as {@code text}. */
    Path add(String text, Path path) {
        try {
            return Files.walkFileTree(path, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, this);
        } catch (IOException e) {
            String hint = text.contains("*") ? "; patterns are not expanded, so name the folder" : "";
            throw new RefusedException(FileErrors.cannotRead(path, e) + hint, e);
        }
    }

    /** The archive for ZooKeeper, unless the files are too large for that. */
    Optional<Bytes> pack() throws IOException {
        return bytes > ShippedFiles.UNPACKED_BYTES ? Optional.empty() : ShippedFiles.pack(entries);
    }

    Submission.Upload toUpload() {
        ByteArrayOutputStream names = new ByteArrayOutputStream();
        entries.keySet().stream()
                .map(name -> Bytes.of(name + "\0").array())
                .sorted(Arrays::compareUnsigned)
                .forEach(names::writeBytes);
        return new Submission.Upload(Bytes.wrap(names.toByteArray()), bytes);
    }

    @Override
    public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes) {
        if (path.equals(root)) {
            return FileVisitResult.CONTINUE;
        }
        return path.endsWith(LOCAL_STATE) ? FileVisitResult.SKIP_SUBTREE : keep(path, 0);
    }

    @Override
    public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
        if (!attributes.isRegularFile()) {
            throw new RefusedException(
                    path + (attributes.isSymbolicLink() ? " is a broken link" : " is neither a file nor a folder"));
        }
        return keep(path, attributes.size());
    }

    private FileVisitResult keep(Path path, long size) {
        String name = FileNames.relative(root, path);
        if (!entries.containsKey(name)) {
            ShippedFiles.requireWithinLimits(entries.size() + 1, 0);
            if (bytes + size > Limits.LARGE_FILES_BYTES) {
                throw new RefusedException("'files' is over the limit of " + Text.size(Limits.LARGE_FILES_BYTES)
                        + "; 'each_file' can send more, a file for each task");
            }
            entries.put(name, path);
            bytes += size;
        }
        return FileVisitResult.CONTINUE;
    }
}
