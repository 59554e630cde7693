package dev.lockstep.client.internal;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.value.Items;
import java.util.function.Supplier;

/** Caches a large phase's items, and which of its buckets hold only successes, for the next page of its tasks. */
final class TaskCache {
    private static final int MAX_ITEM_LISTS = 4;
    private static final int MAX_BUCKETS = 20_000;

    private final Cache<Object, Items> items =
            CacheBuilder.newBuilder().maximumSize(MAX_ITEM_LISTS).softValues().build();

    private final Cache<Bucket, Boolean> allSucceeded =
            CacheBuilder.newBuilder().maximumSize(MAX_BUCKETS).build();

    private record Bucket(PhaseId opening, int number) {}

    /** The key identifies where the items come from: a bundle's list, or the run whose output they are. */
    Items items(Object key, Supplier<Items> read) {
        return items.asMap().computeIfAbsent(key, any -> read.get());
    }

    void markAllSucceeded(PhaseId opening, int bucket) {
        allSucceeded.put(new Bucket(opening, bucket), true);
    }

    boolean haveAllSucceeded(PhaseId opening, int bucket) {
        return allSucceeded.getIfPresent(new Bucket(opening, bucket)) != null;
    }
}
