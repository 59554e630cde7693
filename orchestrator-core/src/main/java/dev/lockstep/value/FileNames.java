package dev.lockstep.value;

import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Iterator;

/** Collects the names of files and folders below a root, and refuses as soon as they pass the limits of a file set. */
public final class FileNames implements AutoCloseable {
    private final Path root;
    private final ExternalSort names;
    private int entries;
    private long bytes;

    /** Takes over an empty buffer. */
    public FileNames(Path root, SpillBuffer buffer) {
        this.root = root;
        this.names = new ExternalSort(buffer);
    }

    /** The path of a file relative to a root that is above it. It is refused unless that text leads back to the same file. */
    public static String relative(Path root, Path file) {
        String name = file.subpath(root.getNameCount(), file.getNameCount()).toString();
        if (name.indexOf('\uFFFD') >= 0 && !leadsTo(file, root, name)) {
            throw new RefusedException("the name '" + Text.printable(name) + "' is not UTF-8, or the locale is not");
        }
        return name;
    }

    private static boolean leadsTo(Path file, Path root, String name) {
        try {
            return root.resolve(name).equals(file);
        } catch (InvalidPathException e) {
            return false;
        }
    }

    public void add(Path path, BasicFileAttributes attributes) throws IOException {
        bytes += attributes.isDirectory() ? 0 : attributes.size();
        if (++entries > Limits.FILE_SET_ENTRIES) {
            throw new RefusedException(
                    "they are over the limit of " + Text.count(Limits.FILE_SET_ENTRIES, "file") + " and folders");
        }
        if (bytes > Limits.FILE_SET_BYTES) {
            throw new RefusedException("they are over the limit of " + Text.size(Limits.FILE_SET_BYTES));
        }
        names.add(Bytes.of(relative(root, path)).array());
    }

    public boolean isEmpty() {
        return entries == 0;
    }

    /** The sum of the files' sizes. */
    public long bytes() {
        return bytes;
    }

    /** The names as UTF-8, in the order of their bytes, so that a folder comes before what is in it. */
    public Iterator<byte[]> sorted() {
        return names.sorted();
    }

    @Override
    public void close() {
        names.close();
    }
}
