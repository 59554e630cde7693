package dev.lockstep.artifacts;

import dev.lockstep.files.FilesUnavailableException;
import dev.lockstep.files.Transfer;
import dev.lockstep.job.protocol.Progress;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Shows an attempt's transfers as its progress, makes them wait for holders that are away, and ends them with a {@link
 * CancellationException} when the attempt is stopped.
 */
public final class AttemptTransfer implements Transfer.Observer {
    /** A shorter transfer is never shown, and so costs no write to ZooKeeper. */
    private static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    private static final Duration PAUSE = Duration.ofSeconds(1);

    private final Future<?> stopped;
    private final Consumer<Progress> progress;
    private final @Nullable Duration waitTimeout;
    private String activity = "";
    private long reportedAt = System.nanoTime();
    private long done;

    /** Why nothing has moved since {@code waitingSince}, if that is so. */
    private @Nullable String waitingFor;

    private long waitingSince;

    public AttemptTransfer(Future<?> stopped, Consumer<Progress> progress, @Nullable Duration waitTimeout) {
        this.stopped = stopped;
        this.progress = progress;
        this.waitTimeout = waitTimeout;
    }

    @Override
    public Transfer begin(String words) {
        activity = words;
        done = 0;
        return new Transfer(this);
    }

    @Override
    public void onProgress(long doneBytes, long totalBytes) {
        requireWanted();
        if (doneBytes > done) {
            done = doneBytes;
            waitingFor = null;
        }
        if (waitingFor == null && System.nanoTime() - reportedAt >= REPORT_NANOS) {
            show(totalBytes == 0 ? activity : activity + ": " + Text.size(doneBytes) + " of " + Text.size(totalBytes));
        }
    }

    @Override
    public void onUnavailable(FilesUnavailableException failure) {
        if (!failure.isTemporary()
                || (waitingFor != null
                        && waitTimeout != null
                        && System.nanoTime() - waitingSince >= waitTimeout.toNanos())) {
            throw failure;
        }
        pause(String.valueOf(failure.getMessage()));
    }

    /** Says why the attempt waits, and waits a moment. */
    void pause(String reason) {
        waitingSince = waitingFor == null ? System.nanoTime() : waitingSince;
        if (!reason.equals(waitingFor)) {
            waitingFor = reason;
            show("waiting: " + reason);
        }
        try {
            stopped.get(PAUSE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException | ExecutionException e) {
            return;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        requireWanted();
    }

    private void requireWanted() {
        if (stopped.isDone() || Thread.currentThread().isInterrupted()) {
            throw new CancellationException();
        }
    }

    private void show(String message) {
        reportedAt = System.nanoTime();
        progress.accept(new Progress(null, Text.abbreviate(message, Progress.MESSAGE_CHARACTERS)));
    }
}
