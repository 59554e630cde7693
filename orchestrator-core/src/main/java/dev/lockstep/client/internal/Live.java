package dev.lockstep.client.internal;

import dev.lockstep.store.tree.Tree;
import dev.lockstep.store.tree.UnreachableException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A value that is read again when watches say that it has changed, and at no other time. While ZooKeeper is away it
 * keeps what it last read. For use by one thread.
 */
public final class Live<T> implements AutoCloseable {
    public static final Duration FOREVER = Duration.ofDays(36_500);

    /** A busy job changes thousands of times a second, which nobody can read. */
    private static final Duration BETWEEN_READS = Duration.ofMillis(50);

    private final Semaphore changes = new Semaphore(0);
    private final Tree.Watch watch;
    private final Supplier<T> read;
    private T latest;
    private long quietUntil = System.nanoTime();

    /** Watches before it first reads, so that no change is missed. */
    Live(Function<Runnable, Tree.Watch> subscribe, Supplier<T> read) {
        this.read = read;
        this.watch = subscribe.apply(() -> {
            if (changes.availablePermits() == 0) {
                changes.release();
            }
        });
        try {
            this.latest = read.get();
        } catch (RuntimeException e) {
            watch.close();
            throw e;
        }
    }

    public T latest() {
        return latest;
    }

    /** Waits at most about this long for a change. Returns the latest value, which may be the same as before. */
    public T next(Duration patience) throws InterruptedException {
        if (changes.tryAcquire(patience.toNanos(), TimeUnit.NANOSECONDS)) {
            TimeUnit.NANOSECONDS.sleep(quietUntil - System.nanoTime());
            changes.drainPermits();
            try {
                latest = read.get();
            } catch (UnreachableException e) {
                // The watch tells when the connection is back.
            }
            quietUntil = System.nanoTime() + BETWEEN_READS.toNanos();
        }
        return latest;
    }

    /** Returns the first value that meets the condition, or the latest when the time is up. */
    public T until(Predicate<T> condition, Duration timeout) throws InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        T tested = null;
        while (latest.equals(tested) || !condition.test(latest)) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                break;
            }
            tested = latest;
            next(Duration.ofNanos(left));
        }
        return latest;
    }

    /** Tells the listener of each new value, up to the first that meets the condition, and returns that one. */
    public T untilTelling(Predicate<T> condition, Consumer<T> listener) throws InterruptedException {
        return until(
                value -> {
                    listener.accept(value);
                    return condition.test(value);
                },
                FOREVER);
    }

    @Override
    public void close() {
        watch.close();
    }
}
