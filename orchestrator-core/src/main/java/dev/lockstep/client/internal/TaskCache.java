package dev.lockstep.client.internal;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.value.Items;
import java.util.function.Supplier;

/** What is costly to learn about a large phase and cannot change, kept for the next page of its tasks. */
final class TaskCache {
    private static final int ITEM_LISTS = 4;
    private static final int BUCKETS = 20_000;

    private final Cache<Object, Items> items =
            CacheBuilder.newBuilder().maximumSize(ITEM_LISTS).softValues().build();

    private final Cache<Bucket, Boolean> allSucceeded =
            CacheBuilder.newBuilder().maximumSize(BUCKETS).build();

    private record Bucket(PhaseId opening, int number) {}

    /** The origin is whatever tells these items from all others. */
    Items items(Object origin, Supplier<Items> read) {
        return items.asMap().computeIfAbsent(origin, any -> read.get());
    }

    void noteAllSucceeded(PhaseId opening, int bucket) {
        allSucceeded.put(new Bucket(opening, bucket), true);
    }

    boolean haveAllSucceeded(PhaseId opening, int bucket) {
        return allSucceeded.getIfPresent(new Bucket(opening, bucket)) != null;
    }
}
