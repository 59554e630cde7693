package dev.lockstep.files;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Slices;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;

/**
 * A file or folder that is about to be stored. A link stands for what it points to. Whatever keeps it from being read is
 * the fault of whoever made it, and so is a {@link RefusedException}.
 */
record SourceFile(Path path, String name, Piece.Kind kind, int number, long size, FileTime modified) {
    static SourceFile of(Path root, String name, int number) {
        Path path = root.resolve(name);
        try {
            PosixFileAttributes attributes = Files.readAttributes(path, PosixFileAttributes.class);
            if (attributes.isDirectory()) {
                return new SourceFile(path, name, Piece.Kind.FOLDER, number, 0, attributes.lastModifiedTime());
            }
            if (!attributes.isRegularFile()) {
                throw new RefusedException(quote(name) + " is neither a file nor a folder");
            }
            boolean executable = attributes.permissions().contains(PosixFilePermission.OWNER_EXECUTE);
            return new SourceFile(
                    path,
                    name,
                    executable ? Piece.Kind.EXECUTABLE : Piece.Kind.FILE,
                    number,
                    attributes.size(),
                    attributes.lastModifiedTime());
        } catch (IOException e) {
            throw FileErrors.refusal("cannot read " + quote(name), e);
        }
    }

    /** Reads a part into an array, and refuses if the file is no longer what it was. */
    void read(long position, byte[] target, int offset, int length) {
        if (length == 0) {
            return;
        }
        try (FileChannel file = FileChannel.open(path)) {
            boolean whole = Slices.read(file, position, target, offset, length);
            if (!whole
                    || file.size() != size
                    || (length < size && !Files.getLastModifiedTime(path).equals(modified))) {
                throw new RefusedException(quote(name) + " changed while it was being read");
            }
        } catch (IOException e) {
            throw FileErrors.refusal("cannot read " + quote(name), e);
        }
    }

    Piece piece(long position, int length, HashCode hash) {
        return new Piece(name, kind, number, size, position, length, hash);
    }

    private static String quote(String name) {
        return "'" + Text.printable(name) + "'";
    }
}
