package dev.lockstep.artifacts;

import dev.lockstep.files.Transfer;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.FileNames;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;

/** Finds what a task has left in its folder. A link counts as what it points to, which must be in the folder too. */
final class ArtifactScan extends SimpleFileVisitor<Path> {
    private final Path root;
    private final FileNames names;
    private final Transfer transfer;

    /** Set only for the walk below a link, since it costs a second system call for each entry. */
    private final boolean followsLinks;

    private ArtifactScan(Path root, FileNames names, Transfer transfer, boolean followsLinks) {
        this.followsLinks = followsLinks;
        this.root = root;
        this.names = names;
        this.transfer = transfer;
    }

    /** Throws {@link RefusedException} for whatever cannot be kept, and {@link IOException} if the names cannot. */
    static void addAll(Path root, FileNames names, Transfer transfer) throws IOException {
        if (!Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
            throw new RefusedException("LOCKSTEP_ARTIFACTS is no longer a folder");
        }
        Files.walkFileTree(root, new ArtifactScan(root, names, transfer, false));
    }

    @Override
    public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) throws IOException {
        return folder.equals(root) ? FileVisitResult.CONTINUE : add(folder, attributes);
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
        if (attributes.isSymbolicLink() && !followsLinks) {
            Files.walkFileTree(
                    file,
                    Set.of(FileVisitOption.FOLLOW_LINKS),
                    Integer.MAX_VALUE,
                    new ArtifactScan(root, names, transfer, true));
            return FileVisitResult.CONTINUE;
        }
        if (!attributes.isRegularFile()) {
            throw new RefusedException(quote(file)
                    + (attributes.isSymbolicLink() ? " is a broken link" : " is neither a file nor a folder"));
        }
        return add(file, attributes);
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException failure) {
        throw FileErrors.refusal("cannot read " + quote(file), failure);
    }

    private FileVisitResult add(Path path, BasicFileAttributes attributes) throws IOException {
        if (followsLinks && Files.isSymbolicLink(path) && !path.toRealPath().startsWith(root.toRealPath())) {
            throw new RefusedException(
                    quote(path) + " is a link that leads out of the folder; copy or move the file there");
        }
        names.add(path, attributes);
        transfer.report();
        return FileVisitResult.CONTINUE;
    }

    private String quote(Path path) {
        return "'" + Text.printable(root.relativize(path).toString()) + "'";
    }
}
