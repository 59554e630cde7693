package dev.lockstep.cli.coordination;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Runs blocking work on daemon threads, so that it never keeps the JVM from exiting. */
final class BackgroundThreads {
    private BackgroundThreads() {}

    static void start(String name, Runnable work) {
        // Not a service: the work blocks in calls that cannot be stopped, and is abandoned when the command ends.
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    /**
     * Runs the work on a new thread, and completes the future with its result or failure unless it is complete by then.
     */
    static <T> void complete(CompletableFuture<T> result, String name, Callable<T> work) {
        start(name, () -> {
            try {
                result.complete(work.call());
            } catch (Throwable failure) {
                result.completeExceptionally(failure);
            }
        });
    }

    /** Waits for the result, and rethrows the work's failure unwrapped. */
    static <T> T await(CompletableFuture<T> result) throws IOException, InterruptedException {
        try {
            return result.get();
        } catch (ExecutionException e) {
            Throwable failure = requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(failure, IOException.class);
            Throwables.throwIfUnchecked(failure);
            throw new IllegalStateException(failure);
        }
    }
}
