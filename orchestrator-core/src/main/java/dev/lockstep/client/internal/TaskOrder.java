package dev.lockstep.client.internal;

import com.google.common.collect.Comparators;
import com.google.common.collect.Iterators;
import dev.lockstep.client.TaskStatus;
import dev.lockstep.value.ExternalSort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** The measures by which tasks can be sorted, largest first. Tasks that lack the measure come last. */
public enum TaskOrder {
    DURATION,
    CPU,
    MEMORY;

    private static final int KEY_BYTES = 2 * Long.BYTES;

    /** The first so many. */
    public List<TaskStatus> largest(Stream<TaskStatus> tasks, int count, Instant now) {
        Comparator<TaskStatus> order = Comparator.<TaskStatus>comparingLong(task -> -measure(task, now))
                .thenComparingInt(TaskStatus::index);
        return tasks.collect(Comparators.least(count, order));
    }

    /** All of them, with ties in the order that they had. Many are sorted through a temporary file, which {@code sort} has. */
    public Iterator<TaskStatus> all(Iterator<TaskStatus> tasks, Instant now, ExternalSort sort) throws IOException {
        for (long position = 0; tasks.hasNext(); position++) {
            TaskStatus task = tasks.next();
            byte[] json = Json.MAPPER.writeValueAsBytes(task);
            sort.add(ByteBuffer.allocate(KEY_BYTES + json.length)
                    .putLong(Long.MAX_VALUE - 1 - measure(task, now))
                    .putLong(position)
                    .put(json)
                    .array());
        }
        return Iterators.transform(sort.sorted(), TaskOrder::decode);
    }

    private static TaskStatus decode(byte[] entry) {
        try {
            return Json.MAPPER.readValue(entry, KEY_BYTES, entry.length - KEY_BYTES, TaskStatus.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** It is -1 if unknown. */
    private long measure(TaskStatus task, Instant now) {
        return switch (this) {
            case DURATION ->
                task.startedAt() == null
                        ? -1
                        : Math.max(
                                0,
                                Duration.between(task.startedAt(), Objects.requireNonNullElse(task.endedAt(), now))
                                        .toMillis());
            case CPU -> task.cpuSeconds() == null ? -1 : Math.round(task.cpuSeconds() * 1e3);
            case MEMORY -> Objects.requireNonNullElse(task.peakMemoryBytes(), -1L);
        };
    }
}
