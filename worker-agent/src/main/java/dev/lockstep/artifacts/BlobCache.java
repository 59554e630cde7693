package dev.lockstep.artifacts;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.HashCode;
import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Striped;
import dev.lockstep.blobs.Blob;
import dev.lockstep.blobs.Owner;
import dev.lockstep.blobs.Slices;
import dev.lockstep.value.Limits;
import dev.lockstep.workspace.Scratch;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;

/**
 * The blobs that a worker has fetched, on its disk, up to a size. Those that were used longest ago go first. Attempts that
 * want one blob at the same time fetch it once. A blob that cannot be written or read back is only fetched again.
 */
final class BlobCache {
    /** Bounds the index, which is in the heap: each blob counts as at least this fraction of the cache. */
    private static final int MOST_BLOBS = 50_000;

    /** The cache takes no disk below this much free space. */
    private static final long RESERVE_BYTES = 256L * Limits.MIB;

    private final Scratch scratch;
    private final long capacity;
    private final Striped<Lock> fetching = Striped.lazyWeakLock(Integer.MAX_VALUE / 2);
    private final Supplier<Cache<HashCode, Entry>> entries = Suppliers.memoize(this::newIndex);

    private record Entry(Path file, int length, Owner owner) {}

    BlobCache(Scratch scratch, long capacity) {
        this.scratch = scratch;
        this.capacity = capacity;
    }

    private Cache<HashCode, Entry> newIndex() {
        return CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumWeight(capacity)
                .<HashCode, Entry>weigher(
                        (hash, entry) -> Ints.saturatedCast(Math.max(entry.length(), capacity / MOST_BLOBS)))
                .removalListener(removed ->
                        requireNonNull(removed.getValue()).file().toFile().delete())
                .build();
    }

    Blob get(Owner owner, HashCode hash, Supplier<Blob> fetch) {
        Lock lock = fetching.get(hash);
        lock.lock();
        try {
            return read(hash).orElseGet(() -> keep(owner, fetch.get()));
        } finally {
            lock.unlock();
        }
    }

    private Optional<Blob> read(HashCode hash) {
        Entry entry = entries.get().getIfPresent(hash);
        if (entry == null) {
            return Optional.empty();
        }
        byte[] content = Blob.allocate(entry.length());
        try (InputStream in = Files.newInputStream(entry.file())) {
            Slices.read(in, content, 0, content.length);
            return Optional.of(Blob.checked(hash, content));
        } catch (IOException e) {
            entries.get().invalidate(hash);
            return Optional.empty();
        }
    }

    private Blob keep(Owner owner, Blob blob) {
        int length = blob.content().length;
        if (length > capacity) {
            return blob;
        }
        try {
            Path file = scratch.newPath("cached");
            if (file.resolveSibling("").toFile().getUsableSpace() > RESERVE_BYTES) {
                // Room is made before it is taken.
                entries.get().put(blob.hash(), new Entry(file, length, owner));
                write(blob, file);
            }
        } catch (IOException e) {
            entries.get().invalidate(blob.hash());
        }
        return blob;
    }

    private void write(Blob blob, Path file) throws IOException {
        try (OutputStream out = Files.newOutputStream(file)) {
            Slices.write(out, blob.content(), 0, blob.content().length);
        } finally {
            if (!entries.get().asMap().containsKey(blob.hash())) {
                Files.deleteIfExists(file);
            }
        }
    }

    /** Deletes what was fetched for an owner. */
    void drop(Owner owner) {
        entries.get().asMap().values().removeIf(entry -> entry.owner().equals(owner));
    }

    /** Returns false if it was empty. */
    boolean clear() {
        boolean hadAny = entries.get().size() > 0;
        entries.get().invalidateAll();
        return hadAny;
    }
}
