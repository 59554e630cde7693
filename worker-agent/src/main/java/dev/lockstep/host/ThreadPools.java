package dev.lockstep.host;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Creates the agent's thread pools. Their threads end when idle, so that an idle agent holds few. */
public final class ThreadPools {
    /** Idle threads end this soon, because they count against the limit on processes. */
    private static final int IDLE_SECONDS = 2;

    private static final int RETRY_MILLIS = 500;

    private ThreadPools() {}

    /**
     * A pool without its own limit, for work that the worker's slots bound. Work submitted after shutdown is dropped.
     */
    static ExecutorService pool(String name) {
        ThreadPoolExecutor pool = bounded(name, Integer.MAX_VALUE);
        pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        return pool;
    }

    /** A scheduler whose one thread starts at once, so that it exists even when the host cannot start more threads. */
    static ScheduledExecutorService timer(String name) {
        ScheduledThreadPoolExecutor timer =
                new ScheduledThreadPoolExecutor(1, named(name), new ThreadPoolExecutor.DiscardPolicy());
        timer.prestartCoreThread();
        return timer;
    }

    /** Wraps a pool so that it retries later if it cannot start a thread, instead of throwing. */
    static Executor retrying(Executor pool, ScheduledExecutorService timer, Consumer<Throwable> onNoThread) {
        return new Executor() {
            @Override
            @SuppressWarnings("FutureReturnValueIgnored")
            public void execute(Runnable work) {
                try {
                    pool.execute(work);
                } catch (OutOfMemoryError noThread) {
                    timer.execute(() -> onNoThread.accept(noThread));
                    timer.schedule(() -> execute(work), RETRY_MILLIS, TimeUnit.MILLISECONDS);
                }
            }
        };
    }

    /** A pool that rejects work while all its threads are busy. */
    public static ThreadPoolExecutor bounded(String name, int threads) {
        return new ThreadPoolExecutor(
                0, threads, IDLE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), named(name));
    }

    private static ThreadFactory named(String name) {
        return new ThreadFactoryBuilder()
                .setNameFormat(name + "-%d")
                .setDaemon(true)
                .build();
    }
}
