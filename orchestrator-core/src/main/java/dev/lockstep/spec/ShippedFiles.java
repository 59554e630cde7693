package dev.lockstep.spec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.lockstep.spec.syntax.Wording;
import dev.lockstep.value.Bytes;
import dev.lockstep.value.Limits;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.Text;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PushbackInputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/**
 * The archive of a job's {@code files}. It holds only names, contents and execute bits, so the same files always give the
 * same bytes.
 */
public final class ShippedFiles {
    static final int ENTRIES = 100_000;
    static final long UNPACKED_BYTES = 1024L * Limits.MIB;

    private static final int EXECUTABLE_MODE = 0755;
    private static final int PLAIN_MODE = 0644;
    private static final int OWNER_EXECUTE_BIT = 0100;

    private ShippedFiles() {}

    /** Packs files and folders, given by their names in the archive. A folder's content is not added with it. Returns nothing if the archive is too large for ZooKeeper. */
    static Optional<Bytes> pack(SortedMap<String, Path> entries) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        long unpacked = 0;
        // Only the gzip stream is always closed, since a tar stream refuses that in the middle of an entry.
        try (OutputStream gzip = new GZIPOutputStream(packed)) {
            TarArchiveOutputStream tar = new TarArchiveOutputStream(gzip, UTF_8.name());
            tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
            for (Map.Entry<String, Path> source : entries.entrySet()) {
                TarArchiveEntry entry = describe(source.getKey(), source.getValue());
                unpacked += entry.getSize();
                requireWithinLimits(entries.size(), unpacked);
                tar.putArchiveEntry(entry);
                if (!entry.isDirectory() && !copy(source.getValue(), tar, packed)) {
                    return Optional.empty();
                }
                tar.closeArchiveEntry();
            }
            tar.close();
        }
        return packed.size() > Limits.FILES_BYTES ? Optional.empty() : Optional.of(Bytes.wrap(packed.toByteArray()));
    }

    /** Returns false as soon as the archive is too large, however much of the file is left. */
    private static boolean copy(Path file, OutputStream tar, ByteArrayOutputStream packed) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            for (byte[] part = in.readNBytes(Limits.MIB); part.length > 0; part = in.readNBytes(Limits.MIB)) {
                tar.write(part);
                if (packed.size() > Limits.FILES_BYTES) {
                    return false;
                }
            }
        }
        return true;
    }

    private static TarArchiveEntry describe(String name, Path source) throws IOException {
        boolean folder = Files.isDirectory(source);
        TarArchiveEntry entry = new TarArchiveEntry(folder ? name + "/" : name);
        entry.setModTime(0);
        if (!folder) {
            entry.setSize(Files.size(source));
            boolean executable = Files.getPosixFilePermissions(source).contains(PosixFilePermission.OWNER_EXECUTE);
            entry.setMode(executable ? EXECUTABLE_MODE : PLAIN_MODE);
        }
        return entry;
    }

    /**
     * Unpacks into {@code folder}, which is made if it is missing. Files of the same name are replaced.
     *
     * @throws RefusedException if the archive holds a link, leads outside the folder, or is too large
     */
    public static void unpack(Bytes archive, Path folder) throws IOException {
        unpack(new ByteArrayInputStream(archive.array()), folder);
    }

    /** The same from a stream, which is empty if there are no files. */
    public static void unpack(InputStream archive, Path folder) throws IOException {
        Path root = Files.createDirectories(folder).toRealPath();
        PushbackInputStream packed = new PushbackInputStream(archive);
        int first = packed.read();
        if (first < 0) {
            return;
        }
        packed.unread(first);
        try (TarArchiveInputStream tar = new TarArchiveInputStream(new GZIPInputStream(packed), UTF_8.name())) {
            int entries = 0;
            long unpacked = 0;
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                unpacked += entry.getRealSize();
                requireWithinLimits(++entries, unpacked);
                extract(entry, tar, root);
            }
        } catch (InvalidPathException e) {
            throw new RefusedException(
                    "shipped file " + Wording.quote(e.getInput()) + " cannot be named in this host's locale", e);
        }
    }

    private static void extract(TarArchiveEntry entry, InputStream content, Path root) throws IOException {
        Path target = root.resolve(entry.getName()).normalize();
        if (!target.startsWith(root) || target.equals(root)) {
            throw refuse(entry, "is not inside the job's folder");
        }
        if (entry.isDirectory()) {
            makeFolders(root, target, entry);
        } else if (entry.getLinkFlag() == TarConstants.LF_NORMAL) {
            makeFolders(root, requireNonNull(target.getParent()), entry);
            Files.copy(content, target, StandardCopyOption.REPLACE_EXISTING);
            if ((entry.getMode() & OWNER_EXECUTE_BIT) != 0) {
                Files.setPosixFilePermissions(target, PosixFilePermissions.fromString("rwxr-xr-x"));
            }
        } else {
            throw refuse(entry, "is neither a file nor a folder");
        }
    }

    /**
     * Refuses links on the way: a task may have left one where the archive has a folder, and it could point outside.
     */
    private static void makeFolders(Path root, Path folder, TarArchiveEntry entry) throws IOException {
        for (Path above = folder; !above.equals(root); above = requireNonNull(above.getParent())) {
            if (Files.isSymbolicLink(above)) {
                throw refuse(entry, "would be written through a link");
            }
        }
        Files.createDirectories(folder);
    }

    private static RefusedException refuse(TarArchiveEntry entry, String reason) {
        return new RefusedException("shipped file " + Wording.quote(entry.getName()) + " " + reason);
    }

    static void requireWithinLimits(int entries, long unpacked) {
        if (entries > ENTRIES) {
            throw new RefusedException("'files' is over the limit of " + Text.count(ENTRIES, "file") + " and folders");
        }
        if (unpacked > UNPACKED_BYTES) {
            throw new RefusedException("'files' is over the limit of " + Text.size(UNPACKED_BYTES) + " unpacked");
        }
    }
}
