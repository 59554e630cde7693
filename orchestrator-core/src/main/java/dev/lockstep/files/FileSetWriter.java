package dev.lockstep.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.lockstep.blobs.Blob;
import dev.lockstep.job.protocol.FileSet;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * Stores files as blobs. A large file is cut at fixed offsets. Small ones are packed together, and where a pack ends
 * depends on the names and sizes near it alone. So when a few files change, most blobs stay the same, and need not be sent
 * again.
 */
public final class FileSetWriter {
    private static final int SMALL_FILE_BYTES = 256 * Limits.KIB;
    private static final int MEAN_PACK_BYTES = Limits.MIB;

    /** What an entry weighs in a pack besides its name and content, which bounds a pack's part of the manifest. */
    private static final int ENTRY_BYTES = 512;

    /** Of the names in one pack. */
    private static final int NAME_BYTES = 256 * Limits.KIB;

    private final Sink sink;
    private final Transfer transfer;
    private final ParallelSteps steps;
    private final ManifestWriter manifest;
    private List<SourceFile> pack = new ArrayList<>();
    private long packWeight;
    private int packNameBytes;

    /** Where blobs go. */
    public interface Sink {
        /** Called by several threads. It must not keep the blob. */
        void put(Blob blob) throws IOException;

        /** Called for each blob after it has been put, by the thread that writes the set. */
        default void onStored(HashCode hash, int length) {}
    }

    private FileSetWriter(Sink sink, Transfer transfer, ParallelSteps steps) {
        this.sink = sink;
        this.transfer = transfer;
        this.steps = steps;
        this.manifest = new ManifestWriter(sink);
    }

    /**
     * Stores files and folders. The result names no holder yet.
     *
     * @param names relative to the root, as UTF-8, in the order of their bytes
     * @throws RefusedException if a file cannot be read
     * @throws IOException if the sink fails
     */
    public static FileSet write(Path root, Iterator<byte[]> names, Sink sink, Transfer transfer) throws IOException {
        try (ParallelSteps steps = new ParallelSteps(transfer)) {
            FileSetWriter writer = new FileSetWriter(sink, transfer, steps);
            int files = 0;
            long bytes = 0;
            while (names.hasNext()) {
                byte[] name = names.next();
                SourceFile file = SourceFile.of(root, new String(name, UTF_8), files);
                files += file.kind() == Piece.Kind.FOLDER ? 0 : 1;
                bytes += file.size();
                if (file.size() < SMALL_FILE_BYTES) {
                    writer.addSmall(file, name);
                } else {
                    writer.addLarge(file);
                }
            }
            writer.endPack();
            steps.finish();
            return writer.manifest.finish(files, bytes);
        }
    }

    private void addSmall(SourceFile file, byte[] name) throws IOException {
        long weight = file.size() + ENTRY_BYTES;
        if (packWeight + weight > Blob.MAX_BYTES || packNameBytes > NAME_BYTES) {
            endPack();
        }
        pack.add(file);
        packWeight += weight;
        packNameBytes += name.length;
        if (Math.floorMod(Hashing.murmur3_32_fixed().hashBytes(name).asInt(), MEAN_PACK_BYTES) < weight) {
            endPack();
        }
    }

    private void endPack() throws IOException {
        List<SourceFile> files = pack;
        if (!files.isEmpty()) {
            int length = (int) files.stream().mapToLong(SourceFile::size).sum();
            steps.add(length, () -> storePack(files, length), this::onStored);
            pack = new ArrayList<>();
            packWeight = 0;
            packNameBytes = 0;
        }
    }

    private Block storePack(List<SourceFile> files, int length) throws IOException {
        byte[] content = new byte[length];
        List<Piece> pieces = new ArrayList<>();
        int offset = 0;
        for (SourceFile file : files) {
            int size = (int) file.size();
            file.read(0, content, offset, size);
            pieces.add(file.piece(0, size, Blob.hash(content, offset, size)));
            offset += size;
        }
        Blob blob = Blob.of(content);
        if (length > 0) {
            sink.put(blob);
        }
        return new Block(blob.hash(), pieces);
    }

    private void addLarge(SourceFile file) throws IOException {
        endPack();
        for (long at = 0; at < file.size(); at += Blob.MAX_BYTES) {
            long position = at;
            int length = (int) Math.min(Blob.MAX_BYTES, file.size() - at);
            steps.add(length, () -> storePart(file, position, length), this::onStored);
        }
    }

    private Block storePart(SourceFile file, long position, int length) throws IOException {
        byte[] content = Blob.allocate(length);
        file.read(position, content, 0, length);
        try (Blob blob = Blob.of(content)) {
            sink.put(blob);
            return new Block(blob.hash(), List.of(file.piece(position, length, blob.hash())));
        }
    }

    private void onStored(Block block) throws IOException {
        manifest.add(block);
        transfer.advance(block.length());
    }
}
