package dev.lockstep.process;

import dev.lockstep.job.definition.ResourceLimits;
import dev.lockstep.process.launch.CannotRunException;
import dev.lockstep.process.launch.Exit;
import dev.lockstep.process.launch.Launcher;
import dev.lockstep.process.launch.NativeLauncher;
import dev.lockstep.process.launch.PortableLauncher;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.process.launch.RootProcess;
import dev.lockstep.process.os.Cgroup;
import dev.lockstep.process.os.Cgroups;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.process.tree.ProcFsTable;
import dev.lockstep.process.tree.ProcessTable;
import dev.lockstep.process.tree.ProcessTag;
import dev.lockstep.process.tree.ProcessTree;
import dev.lockstep.process.tree.UsageMeter;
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
import org.jspecify.annotations.Nullable;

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
    private final @Nullable Cgroups cgroups;
    private final WatchdogLease lease;
    private final AtomicLong launches = new AtomicLong();
    private final Set<ProcessTree> trees = ConcurrentHashMap.newKeySet();

    /**
     * Launches hold the read lock and {@link #close} takes the write lock, so that it kills launches in progress too.
     */
    private final ReadWriteLock launchLock = new ReentrantReadWriteLock();

    Supervisor(Launcher launcher, ProcessTable table) throws IOException {
        this(launcher, table, null);
    }

    private Supervisor(Launcher launcher, ProcessTable table, @Nullable Cgroups cgroups) throws IOException {
        this.cgroups = cgroups;
        this.launcher = launcher;
        this.table = table;
        this.lease = WatchdogLease.open(
                new Watchdog.Subject(id, table instanceof ProcFsTable, cgroups == null ? "" : cgroups.prefix(id)));
    }

    /**
     * Creates a supervisor whose processes each get their own session, empty input, and one pipe for output and errors.
     *
     * @param scratch a writable folder, into which a native library is unpacked temporarily
     */
    public static Supervisor forTasks(Path scratch) throws IOException {
        boolean portable = "portable".equals(System.getenv("LOCKSTEP_LAUNCHER"));
        Optional<Launcher> nativeLauncher = portable ? Optional.empty() : NativeLauncher.load(scratch);
        return new Supervisor(
                nativeLauncher.orElseGet(PortableLauncher::capturing),
                ProcessTable.ofThisMachine(),
                Cgroups.ofThisProcess().orElse(null));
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
        return start(spec, new ChildTerms(DEFAULT_LINGER, DEFAULT_GRACE));
    }

    /**
     * Starts a process. If the spec itself is at fault, as with a missing program, the child's {@link Exit} says so.
     *
     * @throws IOException if the machine is out of processes, memory or file descriptors
     */
    public Child start(ProcessSpec spec, ChildTerms terms) throws LeaseExpiredException, IOException {
        launchLock.readLock().lock();
        try {
            spec.requireNoNul();
            ProcessTag tag = new ProcessTag(id, launches.incrementAndGet());
            if (!lease.isHeld()) {
                throw new LeaseExpiredException();
            }
            // Entering a cgroup takes longer than a short task, so only those with limits get one.
            Cgroup cgroup = cgroups == null || terms.limits().equals(ResourceLimits.NONE)
                    ? null
                    : cgroups.create(id, tag.number(), terms.limits());
            Runnable deleteCgroup = cgroup == null ? () -> {} : cgroup::delete;
            long launchedAt = System.nanoTime();
            RootProcess root;
            try {
                root = launcher.launch((cgroup == null ? spec : spec.inCgroup(cgroup)).withTag(tag), tag, lease::track);
            } catch (CannotRunException | IOException | RuntimeException e) {
                deleteCgroup.run();
                throw e;
            }
            table.onLaunched(root.pid());
            ProcessTree tree = new ProcessTree(table, tag, root.pid(), launchedAt, lease::resume, cgroup);
            trees.add(tree);
            WatchdogLease.Launch launch = lease.onLaunched(tag, root.pid());
            if (launch.isKnownLost()) {
                tree.kill();
            }
            UsageMeter meter =
                    new UsageMeter(table, tree, cgroup, terms.limits().memoryBytes());
            return new RunningChild(launch, root, tree, meter, terms, () -> {
                trees.remove(tree);
                deleteCgroup.run();
            });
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

    /** Whether it can hold processes to a share of the CPU. */
    public boolean limitsCpu() {
        return cgroups != null && cgroups.limitsCpu();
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
