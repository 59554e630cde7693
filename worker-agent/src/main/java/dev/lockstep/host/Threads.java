package dev.lockstep.host;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Pools of threads that come and go with the work, so that an idle agent has none. */
final class Threads {
    private static final int IDLE_SECONDS = 30;

    private Threads() {}

    /** For work that the worker's slots bound. What arrives after shutdown is dropped. */
    static ExecutorService pool(String name) {
        ThreadPoolExecutor pool = bounded(name, Integer.MAX_VALUE);
        pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        return pool;
    }

    /** Refuses what finds all threads busy. */
    static ThreadPoolExecutor bounded(String name, int threads) {
        return new ThreadPoolExecutor(
                0,
                threads,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                new ThreadFactoryBuilder()
                        .setNameFormat(name + "-%d")
                        .setDaemon(true)
                        .build());
    }
}
