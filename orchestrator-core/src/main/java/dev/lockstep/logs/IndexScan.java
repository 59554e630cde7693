package dev.lockstep.logs;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Iterates over index entries in the order of their keys, with bounded memory. Each pass over the index selects the
 * next batch. Tasks run roughly in order, so a pass can skip nearly all blocks by their lowest and highest entry.
 */
final class IndexScan {
    private static final int BLOCK_ENTRIES = 1024;
    private static final int BATCH_ENTRIES = 8 * BLOCK_ENTRIES;
    private static final Comparator<IndexEntry> ORDER =
            Comparator.comparing(IndexEntry::key).thenComparingLong(IndexEntry::number);

    private final LogFiles files;
    private final Predicate<IndexEntry> wanted;
    private final long size;
    private final List<Block> blocks = new ArrayList<>();
    private final NavigableSet<IndexEntry> batch = new TreeSet<>(ORDER);
    private @Nullable IndexEntry previous;

    private record Block(long first, IndexEntry lowest, IndexEntry highest) {}

    IndexScan(LogFiles files, Predicate<LogKey> keys, LogCursor cursor) throws IOException {
        this.files = files;
        this.size = files.entries();
        this.wanted = entry -> keys.test(entry.key())
                && (entry.number() >= cursor.next() || cursor.open().containsKey(entry.number()));
        Set<Long> reopened =
                cursor.open().keySet().stream().map(at -> at / BLOCK_ENTRIES).collect(Collectors.toSet());
        for (long first = 0; first < size; first += BLOCK_ENTRIES) {
            boolean hasNewEntries = Math.min(size, first + BLOCK_ENTRIES) > cursor.next();
            List<IndexEntry> entries =
                    hasNewEntries || reopened.contains(first / BLOCK_ENTRIES) ? read(first) : List.of();
            if (!entries.isEmpty()) {
                blocks.add(new Block(first, Collections.min(entries, ORDER), Collections.max(entries, ORDER)));
            }
        }
    }

    /** How many entries the index had when the scan began. It sees no later ones. */
    long size() {
        return size;
    }

    @Nullable
    IndexEntry next() throws IOException {
        if (batch.isEmpty()) {
            selectBatch();
        }
        IndexEntry next = batch.pollFirst();
        previous = next == null ? previous : next;
        return next;
    }

    private void selectBatch() throws IOException {
        blocks.removeIf(block -> !isAfterPrevious(block.highest()));
        for (Block block : blocks) {
            if (batch.size() == BATCH_ENTRIES && ORDER.compare(block.lowest(), batch.last()) > 0) {
                continue;
            }
            for (IndexEntry entry : read(block.first())) {
                if (isAfterPrevious(entry) && batch.add(entry) && batch.size() > BATCH_ENTRIES) {
                    batch.pollLast();
                }
            }
        }
    }

    private boolean isAfterPrevious(IndexEntry entry) {
        return previous == null || ORDER.compare(entry, previous) > 0;
    }

    private List<IndexEntry> read(long first) throws IOException {
        return files.readEntries(first, (int) Math.min(BLOCK_ENTRIES, size - first)).stream()
                .filter(wanted)
                .toList();
    }
}
