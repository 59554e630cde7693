package dev.lockstep.client.artifacts;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import dev.lockstep.blobs.Blob;
import dev.lockstep.files.FileEntry;
import dev.lockstep.files.Manifest;
import dev.lockstep.files.Piece;
import dev.lockstep.files.TargetFolder;
import dev.lockstep.files.Transfer;
import dev.lockstep.value.ExternalSort;
import dev.lockstep.value.RefusedException;
import dev.lockstep.value.SpillBuffer;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;

/** Decides which files a fetch writes. Files are numbered through all tasks, in the order in which they are added. */
final class FetchPlan implements AutoCloseable {
    private static final HashCode NO_CONTENT = HashCode.fromBytes(new byte[Blob.HASH_BYTES]);

    private final Path folder;
    private final boolean force;
    private final Transfer transfer;
    private final ExternalSort byName = new ExternalSort(SpillBuffer.temporary());
    private final BitSet wanted = new BitSet();
    private int added;

    /** An entry with the name and number that it has in the whole fetch. */
    private record Claim(FileEntry entry, int task) {
        private static final int FIELD_BYTES = 2 * Integer.BYTES + Long.BYTES + 1 + Blob.HASH_BYTES;

        /** The NUL keeps equal names together. */
        byte[] encode() {
            byte[] name = (entry.name() + "\0").getBytes(UTF_8);
            return ByteBuffer.allocate(name.length + FIELD_BYTES)
                    .put(name)
                    .putInt(task)
                    .put(entry.kind().code())
                    .putInt(entry.number())
                    .putLong(entry.size())
                    .put(entry.digest().asBytes())
                    .array();
        }

        static Claim decode(byte[] bytes) {
            int nameBytes = bytes.length - FIELD_BYTES - 1;
            ByteBuffer fields = ByteBuffer.wrap(bytes, nameBytes + 1, FIELD_BYTES);
            int task = fields.getInt();
            HashCode digest =
                    HashCode.fromBytes(Arrays.copyOfRange(bytes, bytes.length - Blob.HASH_BYTES, bytes.length));
            return new Claim(
                    new FileEntry(
                            new String(bytes, 0, nameBytes, UTF_8),
                            Piece.Kind.of(fields.get()),
                            fields.getInt(),
                            fields.getLong(),
                            digest),
                    task);
        }
    }

    FetchPlan(Path folder, boolean force, Transfer transfer) {
        this.folder = folder;
        this.force = force;
        this.transfer = transfer;
    }

    void addFolder(String name, int task) throws IOException {
        byName.add(new Claim(new FileEntry(name, Piece.Kind.FOLDER, 0, 0, NO_CONTENT), task).encode());
    }

    void add(int task, String prefix, Manifest manifest) throws IOException {
        manifest.forEachEntry(
                0,
                Integer.MAX_VALUE,
                transfer,
                entry -> byName.add(new Claim(
                                new FileEntry(
                                        prefix + entry.name(),
                                        entry.kind(),
                                        added + entry.number(),
                                        entry.size(),
                                        entry.digest()),
                                task)
                        .encode()));
        added = Math.addExact(added, manifest.files().summary().files());
    }

    /** Refuses if two tasks, or a task and the folder, have different things under one name. */
    Fetch.Result decide() throws IOException {
        long bytes = 0;
        long unchanged = 0;
        Claim first = null;
        for (Iterator<byte[]> claims = byName.sorted(); claims.hasNext(); ) {
            Claim claim = Claim.decode(claims.next());
            FileEntry entry = claim.entry();
            if (first != null && first.entry().name().equals(entry.name())) {
                requireSame(first, claim);
                continue;
            }
            first = claim;
            if (isThere(entry)) {
                unchanged += entry.isFolder() ? 0 : 1;
            } else if (!entry.isFolder()) {
                wanted.set(entry.number());
                bytes += entry.size();
            }
        }
        return new Fetch.Result(folder.toString(), wanted.cardinality(), bytes, unchanged);
    }

    private static void requireSame(Claim first, Claim second) {
        if (first.entry().isFolder() != second.entry().isFolder()
                || !first.entry().digest().equals(second.entry().digest())) {
            throw new RefusedException(
                    "tasks " + first.task() + " and " + second.task() + " made different files named '"
                            + Text.printable(first.entry().name())
                            + "', so nothing was fetched; --by-task gives each task a folder");
        }
    }

    private boolean isThere(FileEntry entry) throws IOException {
        Path path = TargetFolder.resolve(folder, entry.name());
        BasicFileAttributes there;
        try {
            there = Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        } catch (NoSuchFileException e) {
            return false;
        }
        if (entry.isFolder() != there.isDirectory()) {
            String found = there.isDirectory() ? "a folder" : there.isSymbolicLink() ? "a link" : "a file";
            throw new RefusedException(Text.printable(path.toString()) + " is " + found + ", where the artifacts have "
                    + (entry.isFolder() ? "a folder" : "a file")
                    + ", so nothing was fetched; move it, or fetch elsewhere with --to");
        }
        if (entry.isFolder()
                || (there.isRegularFile()
                        && there.size() == entry.size()
                        && FileEntry.digestOf(path, entry.size(), transfer).equals(entry.digest()))) {
            return true;
        }
        if (!force) {
            throw new RefusedException(
                    Text.printable(path.toString())
                            + " exists and is different, so nothing was fetched; replace it with --force, or fetch elsewhere with --to");
        }
        return false;
    }

    boolean wants(int file) {
        return wanted.get(file);
    }

    @Override
    public void close() {
        byName.close();
    }
}
