package dev.lockstep.host;

import dev.lockstep.agent.Host;
import dev.lockstep.store.FencedException;
import dev.lockstep.store.Layout;
import dev.lockstep.store.Tree;
import dev.lockstep.store.UnreachableException;
import dev.lockstep.workspace.Disk;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;

/** Tells the worker that the host cannot work, and then probes until it can. */
final class Trouble {
    private static final Duration PROBE_INTERVAL = Duration.ofSeconds(1);

    private final Disk disk;
    private final Tree tree;
    private final Host.Events events;
    private final Executor threads;
    private boolean probing;

    Trouble(Disk disk, Tree tree, Host.Events events, Executor threads) {
        this.disk = disk;
        this.tree = tree;
        this.events = events;
        this.threads = threads;
    }

    static String describeDisk(IOException failure) {
        String reason = failure instanceof FileSystemException file ? file.getReason() : failure.getMessage();
        return "its disk is full or cannot be written (" + Objects.requireNonNullElse(reason, failure) + ")";
    }

    void ofDisk(IOException failure) {
        report(describeDisk(failure));
    }

    synchronized void report(String trouble) {
        events.onTrouble(trouble);
        if (!probing) {
            probing = true;
            threads.execute(this::probeUntilWell);
        }
    }

    private void probeUntilWell() {
        try {
            do {
                Thread.sleep(PROBE_INTERVAL.toMillis());
            } while (disk.probe() != null || !storeAnswers());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return;
        }
        synchronized (this) {
            probing = false;
            events.onTrouble(null);
        }
    }

    private boolean storeAnswers() {
        try {
            tree.read(Layout.IDS);
            return true;
        } catch (UnreachableException | FencedException e) {
            return false;
        }
    }
}
