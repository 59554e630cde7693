package dev.lockstep.process.tree;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A listing of all processes, which the samples of all attempts share. The longer it takes, the less often it is made. */
final class SharedListing<T> {
    private static final int PAUSE_PER_DURATION = 50;
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Source<T> source;
    private final long pauseNanos;
    private @Nullable T latest;
    private long dueAt;

    interface Source<T> {
        T list() throws IOException;
    }

    SharedListing(Duration pause, Source<T> source) {
        this.source = source;
        this.pauseNanos = pause.toNanos();
    }

    synchronized T get() throws IOException {
        long now = System.nanoTime();
        if (latest == null || now - dueAt >= 0) {
            latest = source.list();
            dueAt = now
                    + Longs.constrainToRange(
                            PAUSE_PER_DURATION * (System.nanoTime() - now), pauseNanos, LONGEST_PAUSE_NANOS);
        }
        return latest;
    }
}
