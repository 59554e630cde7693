package dev.lockstep.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.lockstep.value.FileErrors;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends a term's events to its agent's {@link EventFiles}, and deletes the oldest files. A thread of its own writes them, so
 * a slow or full disk costs lines, which a later line counts, and never holds up the coordinator.
 */
public final class EventWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EventWriter.class);
    private static final int QUEUED_LINES = 20_000;
    private static final long FILE_BYTES = 8L * Limits.MIB;
    private static final long KEPT_BYTES = 100L * Limits.MIB;
    private static final int KEPT_FILES = 500;

    /** Lines are written this long after the first, so that a busy coordinator seldom wakes the thread. */
    private static final Duration BATCH = Duration.ofMillis(50);

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);
    private static final String END = "";

    private final EventFiles files;
    private final String term;
    private final BlockingQueue<String> queue = new LinkedBlockingQueue<>(QUEUED_LINES);
    private final AtomicLong dropped = new AtomicLong();
    private final CountDownLatch closing = new CountDownLatch(1);
    private final Thread thread = new Thread(this::writeUntilClosed, "events");
    private @Nullable Path file;
    private long fileStart;
    private long offset;

    private EventWriter(EventFiles files, String term) {
        this.files = files;
        this.term = term;
    }

    public static EventWriter start(EventFiles files, Term term) {
        EventWriter writer = new EventWriter(files, term.id());
        writer.thread.setDaemon(true);
        writer.thread.start();
        return writer;
    }

    public void add(CoordinatorEvent event) {
        if (!queue.offer(event.toLine(System.currentTimeMillis()))) {
            dropped.incrementAndGet();
        }
    }

    private void writeUntilClosed() {
        write(List.of());
        boolean closed = false;
        while (!closed) {
            List<String> lines = new ArrayList<>(List.of(Uninterruptibles.takeUninterruptibly(queue)));
            closed = Uninterruptibles.awaitUninterruptibly(closing, BATCH);
            queue.drainTo(lines);
            write(lines);
        }
    }

    private void write(List<String> lines) {
        long missing = dropped.getAndSet(0);
        String warning = missing == 0
                ? ""
                : CoordinatorEvent.ofCluster("warning: " + Text.count(missing, "line")
                                + " could not be written to this coordinator's disk")
                        .toLine(System.currentTimeMillis());
        byte[] bytes = (warning + String.join("", lines)).getBytes(UTF_8);
        try {
            if (file == null || offset - fileStart >= FILE_BYTES) {
                startFile();
            }
            offset += bytes.length;
            Files.write(requireNonNull(file), bytes, StandardOpenOption.APPEND);
        } catch (IOException e) {
            // It may end in half a line.
            file = null;
            dropped.addAndGet(missing + lines.size());
        }
    }

    private void startFile() throws IOException {
        file = files.create(term, offset);
        fileStart = offset;
        try {
            deleteOldFiles();
        } catch (IOException e) {
            LOG.warn("Cannot delete the coordinator's oldest events: {}", FileErrors.describe(e));
        }
    }

    private void deleteOldFiles() throws IOException {
        long bytes = 0;
        int kept = 0;
        for (Path other : Lists.reverse(files.list())) {
            bytes += Files.size(other);
            if ((++kept > KEPT_FILES || bytes > KEPT_BYTES - FILE_BYTES) && !other.equals(file)) {
                Files.delete(other);
            }
        }
    }

    /** Writes what is queued, unless that takes long. */
    @Override
    public void close() {
        closing.countDown();
        // This wakes the thread. If the queue is full, it is awake.
        queue.offer(END);
        Uninterruptibles.joinUninterruptibly(thread, CLOSE_TIMEOUT);
    }
}
