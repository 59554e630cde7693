package dev.lockstep.files;

import dev.lockstep.blobs.Blob;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/** Writes stored files into a folder, several blobs at a time. Nothing is written after it has been closed. */
public final class Download implements AutoCloseable {
    private final TargetFolder folder;
    private final BlobSource source;
    private final Transfer transfer;
    private final ParallelSteps steps;
    private final ReadWriteLock writing = new ReentrantReadWriteLock();
    private boolean closed;

    /** The files that have been begun and are not whole yet, with a piece of each. */
    private final Map<Path, Piece> incomplete = new ConcurrentHashMap<>();

    private volatile boolean writeFailed;

    /** A piece that is wanted, its offset in its blob, and the file that it is for. */
    private record Placement(Piece piece, int offset, Path file) {}

    public Download(TargetFolder folder, BlobSource source, Transfer transfer) {
        this.source = source;
        this.folder = folder;
        this.transfer = transfer;
        this.steps = new ParallelSteps(transfer);
    }

    /**
     * Adds a set's folders, and those of its files that are wanted, by their numbers.
     *
     * @param prefix put before each name; empty, or a folder's name and a slash
     */
    public void add(Manifest manifest, String prefix, IntPredicate wanted) throws IOException {
        manifest.forEachBlock(
                0,
                Integer.MAX_VALUE,
                transfer,
                block -> add(manifest, block, prefix, piece -> piece.isFolder() || wanted.test(piece.file())));
    }

    /** Adds one file, with the folders above it. */
    public void addFile(Manifest manifest, int number) throws IOException {
        manifest.forEachBlock(
                number,
                number,
                transfer,
                block -> add(manifest, block, "", piece -> !piece.isFolder() && piece.file() == number));
    }

    private void add(Manifest manifest, Block block, String prefix, Predicate<Piece> wanted) throws IOException {
        List<Placement> placements = new ArrayList<>();
        int offset = 0;
        for (Piece piece : block.pieces()) {
            if (wanted.test(piece) && piece.isFolder()) {
                folder.makeFolder(prefix + piece.name());
            } else if (wanted.test(piece)) {
                placements.add(new Placement(piece, offset, folder.prepare(prefix + piece.name())));
            }
            offset += piece.length();
        }
        if (!placements.isEmpty()) {
            steps.add(offset, () -> write(manifest, block, placements), this::onWritten);
        }
    }

    private List<Placement> write(Manifest manifest, Block block, List<Placement> placements) throws IOException {
        if (folder.has(placements.get(0).file(), placements.get(0).piece())) {
            return placements;
        }
        try (Blob blob = block.length() == 0 ? Blob.of(new byte[0]) : source.get(manifest.files(), block.blob())) {
            write(blob.content(), placements);
            return placements;
        }
    }

    private void write(byte[] content, List<Placement> placements) throws IOException {
        writing.readLock().lock();
        try {
            if (closed) {
                throw new InterruptedIOException("the download has ended");
            }
            for (Placement placement : placements) {
                Piece piece = placement.piece();
                incomplete.put(placement.file(), piece);
                folder.write(placement.file(), piece, content, placement.offset());
                if (piece.isWhole()) {
                    complete(placement);
                }
            }
        } catch (IOException e) {
            writeFailed |= !closed && !Thread.currentThread().isInterrupted();
            throw e;
        } finally {
            writing.readLock().unlock();
        }
    }

    private void onWritten(List<Placement> placements) throws IOException {
        long bytes = 0;
        for (Placement placement : placements) {
            if (placement.piece().isLast() && !placement.piece().isWhole()) {
                complete(placement);
            }
            bytes += placement.piece().length();
        }
        transfer.advance(bytes);
    }

    private void complete(Placement last) throws IOException {
        folder.complete(last.file(), last.piece());
        incomplete.remove(last.file());
    }

    /** Waits until all that was added is there. */
    public void finish() throws IOException {
        steps.finish();
    }

    /** What has arrived of a file is kept for the next try, unless the disk may be full of it. */
    @Override
    public void close() {
        steps.close();
        writing.writeLock().lock();
        try {
            closed = true;
        } finally {
            writing.writeLock().unlock();
        }
        if (writeFailed) {
            incomplete.forEach(folder::discard);
        }
    }
}
