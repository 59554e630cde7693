package dev.lockstep.host.capacity;

import com.google.common.util.concurrent.MoreExecutors;
import dev.lockstep.process.Supervisor;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.workspace.Disk;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives attempts their threads, as far as the host has the kernel's resources for them. The rest wait for a running one
 * to end, and are handed back if none does. The host is measured once a second while it has work.
 */
public final class AttemptQueue implements AutoCloseable {
    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final Duration WIND_DOWN = Duration.ofSeconds(5);

    private final ExecutorService threads;
    private final ScheduledExecutorService timer;
    private final Supervisor supervisor;
    private final Disk disk;
    private final HostHealth trouble;

    // Guarded by this, which is never held across a call to the worker: launches come with the worker's lock.
    private final Deque<Entry> waiting = new ArrayDeque<>();
    private final TaskCap cap = new TaskCap();
    private final ProcessHistory history = new ProcessHistory();
    private int running;
    private long movedAt;
    private boolean measuring;
    private boolean measured;
    private volatile boolean ample;
    private String scarce = "";
    private String lastShortage = "";

    /**
     * An attempt that is to run.
     *
     * @param urgent whether it starts whatever the cap, as a gang's member must once the others have
     * @param run returns what tells the worker of the attempt's end
     * @param handBack called instead, with the reason, if it does not run
     */
    public record Entry(boolean urgent, Supplier<Runnable> run, Consumer<String> handBack) {}

    public AttemptQueue(
            Supervisor supervisor,
            Disk disk,
            HostHealth trouble,
            ExecutorService threads,
            ScheduledExecutorService timer) {
        this.threads = threads;
        this.supervisor = supervisor;
        this.disk = disk;
        this.trouble = trouble;
        this.timer = timer;
        // The first measurement loads classes, which the first task should not wait for.
        timer.execute(supervisor::headroom);
    }

    /** Neither blocks nor calls back. */
    public void add(Entry entry) {
        synchronized (this) {
            if (entry.urgent()) {
                waiting.addFirst(entry);
            } else {
                waiting.addLast(entry);
            }
            if (!measuring) {
                measuring = true;
                movedAt = System.nanoTime();
                timer.execute(this::measure);
            }
        }
        startWhatFits();
    }

    private void startWhatFits() {
        for (Entry next = take(); next != null; next = take()) {
            Entry entry = next;
            try {
                threads.execute(() -> run(entry));
            } catch (OutOfMemoryError noThread) {
                onShortage("processes or memory");
                onEnded();
                timer.execute(() -> {
                    String reason = "it cannot start a thread, for lack of processes or memory";
                    trouble.cannotStart(reason);
                    entry.handBack().accept(reason);
                });
            }
        }
    }

    private synchronized @Nullable Entry take() {
        Entry next = waiting.peek();
        if (next == null || !measured || (running >= cap.value() && !next.urgent())) {
            return null;
        }
        running++;
        movedAt = System.nanoTime();
        return waiting.remove();
    }

    private void run(Entry entry) {
        Runnable report;
        try {
            report = entry.run().get();
        } finally {
            onEnded();
        }
        report.run();
        startWhatFits();
    }

    private synchronized void onEnded() {
        running--;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void measure() {
        boolean wasIdle;
        synchronized (this) {
            if (running == 0 && waiting.isEmpty()) {
                measuring = false;
                measured = false;
                return;
            }
            wasIdle = !measured;
        }
        timer.schedule(this::measure, INTERVAL_NANOS, TimeUnit.NANOSECONDS);
        measureHeadroom();
        // While tasks run, the end of each checks the disk.
        IOException full = wasIdle ? disk.checkByWriting() : null;
        if (full != null) {
            List<Entry> refused = removeWaiting();
            String reason = trouble.ofDisk(full);
            refused.forEach(entry -> entry.handBack().accept(reason));
            return;
        }
        synchronized (this) {
            measured = true;
        }
        startWhatFits();
        handBackIfStuck();
    }

    private void handBackIfStuck() {
        String reason;
        List<Entry> stuck;
        synchronized (this) {
            if (waiting.isEmpty() || (running > 0 && System.nanoTime() - movedAt < INTERVAL_NANOS)) {
                return;
            }
            reason = "it is short of " + (cap.isLearned() ? lastShortage : scarce);
            stuck = removeWaiting();
        }
        trouble.report(reason, this::hasRoom);
        stuck.forEach(entry -> entry.handBack().accept(reason));
    }

    private synchronized List<Entry> removeWaiting() {
        List<Entry> all = List.copyOf(waiting);
        waiting.clear();
        return all;
    }

    private boolean hasRoom() {
        measureHeadroom();
        synchronized (this) {
            return running < cap.value();
        }
    }

    private void measureHeadroom() {
        KernelLimits headroom = supervisor.headroom();
        synchronized (this) {
            cap.onMeasured(running, headroom.tasks(), System.nanoTime());
            scarce = headroom.scarcest();
            ample = headroom.processes() >= KernelLimits.AMPLE_PROCESSES;
            history.add(headroom, running == 0, System.nanoTime());
        }
    }

    /** How close the host has come to its limit on processes since this time of {@link System#nanoTime}. */
    public ProcessHistory.Peak peakSince(long time) {
        if (!ample) {
            measureHeadroom();
        }
        synchronized (this) {
            return history.since(time);
        }
    }

    /** Takes less work from now on. */
    public synchronized void onShortage(String resource) {
        lastShortage = resource;
        cap.onShortage(running, System.nanoTime());
    }

    public synchronized int running() {
        return running;
    }

    /** Waits a little for the attempts' threads, since the tasks' last words are still on their way to the logs. */
    @Override
    public void close() {
        removeWaiting();
        MoreExecutors.shutdownAndAwaitTermination(threads, WIND_DOWN);
    }
}
