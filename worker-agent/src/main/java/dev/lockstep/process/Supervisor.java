package dev.lockstep.process;

import dev.lockstep.process.launch.CannotRunException;
import dev.lockstep.process.launch.Exit;
import dev.lockstep.process.launch.Launcher;
import dev.lockstep.process.launch.NativeLauncher;
import dev.lockstep.process.launch.PortableLauncher;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.process.launch.RootProcess;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.process.tree.ProcFsTable;
import dev.lockstep.process.tree.ProcessTable;
import dev.lockstep.process.tree.ProcessTag;
import dev.lockstep.process.tree.ProcessTree;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Runs processes under a lease. When the lease expires they are killed, even if this JVM is frozen or dead, and no
 * more start. One that has a grace is killed that much later, or when the JVM dies. Thread-safe.
 */
public final class Supervisor implements AutoCloseable {
    /** Long enough for the {@code tee} in {@code exec > >(tee log)} to exit by itself after its script. */
    private static final Duration DEFAULT_LINGER = Duration.ofMillis(250);

    private static final Duration DEFAULT_GRACE = Duration.ofSeconds(10);

    private final int id = ProcessTag.newSupervisorId();
    private final Launcher launcher;
    private final ProcessTable table;
    private final WatchdogLease lease;
    private final AtomicLong launches = new AtomicLong();
    private final Set<ProcessTree> trees = ConcurrentHashMap.newKeySet();

    /**
     * Launches hold the read lock and {@link #close} takes the write lock, so that it kills launches in progress too.
     */
    private final ReadWriteLock launchLock = new ReentrantReadWriteLock();

    Supervisor(Launcher launcher, ProcessTable table) throws IOException {
        this.launcher = launcher;
        this.table = table;
        this.lease = WatchdogLease.open(id, table instanceof ProcFsTable);
    }

    /**
     * Creates a supervisor whose processes each get their own session, empty input, and one pipe for output and errors.
     *
     * @param scratch a writable folder, into which a native library is unpacked temporarily
     */
    public static Supervisor forTasks(Path scratch) throws IOException {
        boolean portable = "portable".equals(System.getenv("LOCKSTEP_LAUNCHER"));
        Optional<Launcher> nativeLauncher = portable ? Optional.empty() : NativeLauncher.load(scratch);
        return new Supervisor(nativeLauncher.orElseGet(PortableLauncher::capturing), ProcessTable.ofThisMachine());
    }

    /**
     * Creates a supervisor whose processes share this JVM's standard streams and terminal, and so also receive Ctrl-C.
     */
    public static Supervisor forTerminal() throws IOException {
        return new Supervisor(PortableLauncher.onTerminal(), ProcessTable.ofThisMachine());
    }

    /**
     * Allows processes to start and run until this time of {@link System#nanoTime}. It never shortens the lease.
     *
     * @return false if the lease has already expired
     */
    public boolean extendLease(long deadlineNanos) {
        return lease.extend(deadlineNanos);
    }

    public boolean isLeaseExpired() {
        return lease.isExpired();
    }

    /** Replaces the lease, for new processes and for those that still have grace. All others are lost. */
    public void renewLease(long deadlineNanos) throws IOException {
        launchLock.writeLock().lock();
        try {
            lease.renew(deadlineNanos);
        } finally {
            launchLock.writeLock().unlock();
        }
    }

    public Child start(ProcessSpec spec) throws LeaseExpiredException, IOException {
        return start(spec, DEFAULT_LINGER, DEFAULT_GRACE);
    }

    /**
     * Starts a process. If the spec itself is at fault, as with a missing program, the child's {@link Exit} says so.
     *
     * @param linger how long descendants may outlive the root process before they are stopped
     * @param leftoverGrace the time between TERM and KILL for those descendants
     * @throws IOException if the machine is out of processes, memory or file descriptors
     */
    public Child start(ProcessSpec spec, Duration linger, Duration leftoverGrace)
            throws LeaseExpiredException, IOException {
        launchLock.readLock().lock();
        try {
            spec.requireNoNul();
            ProcessTag tag = new ProcessTag(id, launches.incrementAndGet());
            ProcessSpec taggedSpec = spec.withTag(tag);
            if (!lease.isHeld()) {
                throw new LeaseExpiredException();
            }
            long launchedAt = System.nanoTime();
            RootProcess root = launcher.launch(taggedSpec, tag, lease::track);
            table.onLaunched(root.pid());
            ProcessTree tree = new ProcessTree(table, tag, root.pid(), launchedAt, lease::resume);
            trees.add(tree);
            WatchdogLease.Launch launch = lease.onLaunched(tag, root.pid());
            if (launch.isKnownLost()) {
                tree.kill();
            }
            return new RunningChild(this, launch, root, tree, linger, leftoverGrace);
        } catch (CannotRunException e) {
            return new UnstartedChild(e.exit());
        } finally {
            launchLock.readLock().unlock();
        }
    }

    /** Measures how much room the kernel's limits leave for more tasks. */
    public KernelLimits headroom() {
        return KernelLimits.measure(launcher.openFilesLimit());
    }

    void forget(ProcessTree tree) {
        trees.remove(tree);
    }

    /** Kills every process with no grace period, and waits until all have ended. Their exits are marked as lost. */
    @Override
    public void close() {
        lease.end();
        launchLock.writeLock().lock();
        try {
            // No time limit, because the caller goes on to tell other hosts that these processes are dead.
            while (!trees.isEmpty()) {
                trees.forEach(ProcessTree::kill);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
                trees.removeIf(ProcessTree::isGone);
            }
            lease.close();
        } finally {
            launchLock.writeLock().unlock();
        }
    }
}
