package dev.lockstep.process.launch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.value.Bytes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A root process backed by a {@link Process}. Its output cannot be read with a timeout, so a second thread reads it.
 */
final class PortableRootProcess implements RootProcess {
    private static final int CHUNK_BYTES = 16 * 1024;
    private static final int QUEUED_CHUNKS = 4;

    /** More chunks than the largest pipe and the queue can hold together. */
    private static final int MAX_DRAIN_CHUNKS = 128;

    private static final int DRAIN_TIMEOUT_MILLIS = 1_000;

    private final Process process;
    private final BlockingQueue<Bytes> chunks = new ArrayBlockingQueue<>(QUEUED_CHUNKS);
    private @Nullable Thread reader;
    private boolean moreOutput;
    private @Nullable Exit exit;

    private PortableRootProcess(Process process) {
        this.process = process;
    }

    static RootProcess uncaptured(Process process) {
        return new PortableRootProcess(process);
    }

    static RootProcess captured(Process process) {
        PortableRootProcess root = new PortableRootProcess(process);
        CountDownLatch reading = new CountDownLatch(1);
        root.moreOutput = true;
        // Not a service or a pooled thread: it lives as long as one pipe, and close() interrupts exactly this thread.
        root.reader = new Thread(() -> root.read(reading), "output-" + process.pid());
        root.reader.setDaemon(true);
        root.reader.start();
        Uninterruptibles.awaitUninterruptibly(reading);
        return root;
    }

    /** Queues the output in chunks, followed by an empty chunk that marks its end. */
    private void read(CountDownLatch reading) {
        InputStream output = process.getInputStream();
        // Holding this lock keeps the JDK from closing the pipe when the root process exits. Descendants may still
        // write.
        synchronized (output) {
            reading.countDown();
            try (output) {
                byte[] buffer = new byte[CHUNK_BYTES];
                for (int count = 1; count > 0; ) {
                    count = Math.max(0, output.read(buffer));
                    chunks.put(Bytes.wrap(Arrays.copyOf(buffer, count)));
                }
            } catch (IOException | InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public long pid() {
        return process.pid();
    }

    @Override
    public void pump(int millis, OutputStream log) throws IOException {
        // The caller must supervise the processes until they end, so an interrupt is restored rather than thrown.
        boolean interrupted = Thread.interrupted();
        try {
            if (moreOutput) {
                copyChunk(millis, log);
            } else if (exit == null) {
                process.waitFor(millis, TimeUnit.MILLISECONDS);
            } else {
                Thread.sleep(millis);
            }
        } catch (InterruptedException e) {
            interrupted = true;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        if (exit == null && !process.isAlive()) {
            exit = exitFor(process.exitValue());
        }
    }

    private boolean copyChunk(int millis, OutputStream log) throws IOException, InterruptedException {
        Bytes chunk = chunks.poll(millis, TimeUnit.MILLISECONDS);
        if (chunk == null) {
            return false;
        }
        moreOutput = !chunk.isEmpty();
        if (moreOutput) {
            log.write(chunk.array(), 0, chunk.size());
        }
        return moreOutput;
    }

    /** Uses the launch script's error message if there is one. The program's own errors go to its output stream. */
    private Exit exitFor(int code) {
        try (InputStream errors = process.getErrorStream()) {
            return new String(errors.readNBytes(errors.available()), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(PortableLauncher.ERROR_PREFIX))
                    .map(line -> new Exit(code, line.substring(PortableLauncher.ERROR_PREFIX.length()), false))
                    .findFirst()
                    .orElseGet(() -> Exit.of(code));
        } catch (IOException e) {
            return Exit.of(code);
        }
    }

    @Override
    public @Nullable Exit exit() {
        return exit;
    }

    @Override
    public void drain(OutputStream log) throws IOException {
        try {
            boolean copied = moreOutput;
            for (int chunk = 0; copied && chunk < MAX_DRAIN_CHUNKS; chunk++) {
                copied = copyChunk(DRAIN_TIMEOUT_MILLIS, log);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        if (reader != null) {
            reader.interrupt();
        }
    }
}
