package dev.lockstep.files;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.lockstep.blobs.Blob;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Runs the steps of one transfer side by side, and hands their results back in order, on the thread that adds them. All
 * transfers of a process share one allowance of heap for the blobs that their steps hold. A step that finds its files
 * unavailable runs again for as long as the transfer's observer says, and holds nothing meanwhile.
 */
public final class ParallelSteps implements AutoCloseable {
    private static final int HEAP_BYTES = 4 * Blob.MAX_BYTES;

    /** What a step counts as at least, which also bounds the number of threads. */
    private static final int LEAST_BYTES = HEAP_BYTES / 64;

    private static final int MOST_PENDING = 8;
    private static final long REPORT_MILLIS = 100;

    /** A write to a socket or to a network file system has no timeout of its own. */
    private static final Duration STEP_TIMEOUT = Duration.ofMinutes(5);

    private static final Semaphore HEAP = new Semaphore(HEAP_BYTES, true);
    private static final Executor THREADS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            2,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new ThreadFactoryBuilder()
                    .setNameFormat("transfer-%d")
                    .setDaemon(true)
                    .build());

    private final Transfer transfer;
    private final Queue<Pending<?>> pending = new ArrayDeque<>();

    /** Work for another thread. Its result should be small. */
    public interface Work<T> {
        T run() throws IOException;
    }

    /** Takes a step's result. */
    public interface Then<T> {
        void accept(T result) throws IOException;
    }

    public ParallelSteps(Transfer transfer) {
        this.transfer = transfer;
    }

    /** Runs one step, and waits for its result. */
    static <T> T run(Transfer transfer, Work<T> work) throws IOException {
        List<T> result = new ArrayList<>();
        try (ParallelSteps steps = new ParallelSteps(transfer)) {
            steps.add(0, work, result::add);
            steps.finish();
        }
        return result.get(0);
    }

    /** Starts a step that holds so many bytes while it runs. It may first finish earlier ones. */
    public <T> void add(int bytes, Work<T> work, Then<T> then) throws IOException {
        while (pending.size() >= MOST_PENDING
                || (!pending.isEmpty() && pending.element().result.isDone())) {
            finishOldest();
        }
        pending.add(new Pending<>(Math.max(bytes, LEAST_BYTES), work, then));
    }

    public void finish() throws IOException {
        while (!pending.isEmpty()) {
            finishOldest();
        }
    }

    private void finishOldest() throws IOException {
        pending.element().finish();
        pending.remove();
    }

    /** Interrupts the steps that have not ended, and does not wait for them. */
    @Override
    public void close() {
        pending.forEach(step -> step.result.cancel(true));
    }

    private static InterruptedIOException interrupted() {
        Thread.currentThread().interrupt();
        return new InterruptedIOException("interrupted");
    }

    private final class Pending<T> {
        private final int bytes;
        private final Work<T> work;
        private final Then<T> then;
        private Future<T> result;

        Pending(int bytes, Work<T> work, Then<T> then) throws IOException {
            this.bytes = bytes;
            this.work = work;
            this.then = then;
            this.result = start(bytes, work);
        }

        void finish() throws IOException {
            while (true) {
                try {
                    then.accept(await(result));
                    return;
                } catch (ExecutionException e) {
                    Throwable failure = requireNonNull(e.getCause());
                    if (!(failure instanceof FilesUnavailableException unavailable)) {
                        Throwables.throwIfUnchecked(failure);
                        throw (IOException) failure;
                    }
                    transfer.onUnavailable(unavailable);
                    result = start(bytes, work);
                }
            }
        }
    }

    private <T> Future<T> start(int bytes, Work<T> work) throws IOException {
        try {
            while (!HEAP.tryAcquire(bytes, REPORT_MILLIS, TimeUnit.MILLISECONDS)) {
                transfer.report();
            }
        } catch (InterruptedException e) {
            throw interrupted();
        }
        FutureTask<T> task = new FutureTask<>(work::run) {
            @Override
            protected void done() {
                HEAP.release(bytes);
            }
        };
        try {
            THREADS.execute(task);
        } catch (OutOfMemoryError noThread) {
            task.run();
        }
        return task;
    }

    private <T> T await(Future<T> result) throws ExecutionException, IOException {
        for (long waited = 0; waited < STEP_TIMEOUT.toMillis(); waited += REPORT_MILLIS) {
            try {
                return result.get(REPORT_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                transfer.report();
            } catch (InterruptedException e) {
                throw interrupted();
            }
        }
        throw new IOException("the transfer stood still for " + Text.duration(STEP_TIMEOUT));
    }
}
