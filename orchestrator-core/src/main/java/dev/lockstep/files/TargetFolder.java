package dev.lockstep.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.hash.Hashing;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.Slices;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * A folder that a set's files are written into. Names are data: one that leads outside is refused, and no link below the
 * folder is followed.
 */
public final class TargetFolder {
    private static final Set<OpenOption> WRITE = Set.of(
            StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);

    /** The user's umask takes from these what it should. */
    private static final FileAttribute<?> EXECUTABLE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwxrwxrwx"));

    private final Path root;
    private final boolean inUse;

    /** The last folder that was made or checked. Names come in order, so most share it. */
    private Path checked;

    private TargetFolder(Path root, boolean inUse) throws IOException {
        this.root = (Files.isDirectory(root) ? root : Files.createDirectories(root)).toAbsolutePath();
        this.inUse = inUse;
        this.checked = this.root;
    }

    /** An empty folder that nobody looks at before it is complete, and that is deleted if it never is. */
    public static TargetFolder fresh(Path root) throws IOException {
        return new TargetFolder(root, false);
    }

    /**
     * A folder that may have other files and readers. A file gets its name only when it is whole, and what has arrived of
     * a large one is kept for the next try.
     */
    public static TargetFolder inUse(Path root) throws IOException {
        return new TargetFolder(root, true);
    }

    /** The path that a name stands for below a folder. */
    public static Path resolve(Path root, String name) {
        for (String segment : Splitter.on('/').split(name)) {
            if (segment.isEmpty() || segment.equals(".") || segment.equals("..")) {
                throw new RefusedException("the name '" + Text.printable(name) + "' does not lead into the folder");
            }
        }
        try {
            return root.resolve(name);
        } catch (InvalidPathException e) {
            throw new RefusedException(
                    "'" + Text.printable(name) + "' cannot be named in this locale; use a UTF-8 one", e);
        }
    }

    /** Makes a folder below this one, with those above it. */
    public void makeFolder(String name) throws IOException {
        makeFolders(resolve(root, name));
    }

    /** Makes the folders that a file needs, and returns its path. Only one thread may call this. */
    Path prepare(String name) throws IOException {
        Path file = resolve(root, name);
        makeFolders(requireNonNull(file.getParent()));
        return file;
    }

    private void makeFolders(Path folder) throws IOException {
        if (checked.equals(folder) || checked.startsWith(folder)) {
            return;
        }
        makeFolders(requireNonNull(folder.getParent()));
        try {
            Files.createDirectory(folder);
        } catch (FileAlreadyExistsException e) {
            if (!Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)) {
                throw new RefusedException(
                        Text.printable(folder.toString())
                                + (Files.isSymbolicLink(folder)
                                        ? " is a link, which is not followed"
                                        : " is a file, where a folder belongs"),
                        e);
            }
        }
        checked = folder;
    }

    /** Whether an earlier try has written this piece of a large file. */
    boolean has(Path file, Piece piece) throws IOException {
        Path partial = whileIncomplete(file, piece);
        if (!inUse || piece.isWhole() || partial.toFile().length() < piece.position() + piece.length()) {
            return false;
        }
        byte[] content = new byte[piece.length()];
        try (FileChannel channel = FileChannel.open(partial, WRITE)) {
            return Slices.read(channel, piece.position(), content, 0, content.length)
                    && Blob.hash(content, 0, content.length).equals(piece.hash());
        }
    }

    /** Pieces may be written in any order, by any thread. */
    void write(Path file, Piece piece, byte[] content, int offset) throws IOException {
        Path partial = whileIncomplete(file, piece);
        try (FileChannel channel = piece.kind() == Piece.Kind.EXECUTABLE
                ? FileChannel.open(partial, WRITE, EXECUTABLE)
                : FileChannel.open(partial, WRITE)) {
            Slices.write(channel, piece.position(), content, offset, piece.length());
        }
    }

    /** Gives a file its name, once all its pieces are written. */
    void complete(Path file, Piece last) throws IOException {
        if (inUse) {
            Files.move(whileIncomplete(file, last), file, StandardCopyOption.ATOMIC_MOVE);
        }
    }

    void discard(Path file, Piece piece) {
        whileIncomplete(file, piece).toFile().delete();
    }

    /** The name depends on the size and the run bit, so what an earlier try left under it can be written over in place. */
    private Path whileIncomplete(Path file, Piece piece) {
        if (!inUse) {
            return file;
        }
        String identity = piece.name() + "/" + piece.kind() + "/" + piece.size();
        return file.resolveSibling(".lockstep-" + Hashing.murmur3_128().hashString(identity, UTF_8) + ".part");
    }
}
