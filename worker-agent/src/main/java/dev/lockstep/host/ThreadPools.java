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

/** Pools of threads that come and go with the work, so that an idle agent has none. */
public final class ThreadPools {
    /** Short, because an idle thread counts against the limit on processes. */
    private static final int IDLE_SECONDS = 2;

    private static final int RETRY_MILLIS = 500;

    private ThreadPools() {}

    /** For work that the worker's slots bound. What arrives after shutdown is dropped. */
    static ExecutorService pool(String name) {
        ThreadPoolExecutor pool = bounded(name, Integer.MAX_VALUE);
        pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        return pool;
    }

    /** One thread that starts at once, so that it is there when the host can start no more. */
    static ScheduledExecutorService timer(String name) {
        ScheduledThreadPoolExecutor timer =
                new ScheduledThreadPoolExecutor(1, named(name), new ThreadPoolExecutor.DiscardPolicy());
        timer.prestartCoreThread();
        return timer;
    }

    /** Tries again later when the pool cannot start a thread, instead of throwing at the caller. */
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

    /** Refuses what finds all threads busy. */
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
