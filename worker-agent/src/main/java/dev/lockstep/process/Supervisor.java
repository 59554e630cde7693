package dev.lockstep.process;

import dev.lockstep.process.launch.CannotRunException;
import dev.lockstep.process.launch.Launcher;
import dev.lockstep.process.launch.NativeLauncher;
import dev.lockstep.process.launch.PortableLauncher;
import dev.lockstep.process.launch.ProcessSpec;
import dev.lockstep.process.launch.RootProcess;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.process.tree.ProcTable;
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
 * Runs processes under a lease. When it lapses they are killed, even if this JVM is frozen or dead, and nothing starts
 * ever again. Safe for any number of threads.
 */
public final class Supervisor implements AutoCloseable {
    /** Enough for the {@code tee} of {@code exec > >(tee log)}, which is about to end by itself. */
    private static final Duration DEFAULT_LINGER = Duration.ofMillis(250);

    private static final Duration DEFAULT_GRACE = Duration.ofSeconds(10);

    private final int id = ProcessTag.newSupervisorId();
    private final Launcher launcher;
    private final ProcessTable table;
    private final WatchdogLease lease;
    private final AtomicLong launches = new AtomicLong();
    private final Set<ProcessTree> families = ConcurrentHashMap.newKeySet();

    /** Launches share it, and closing waits for them, so that it misses none. */
    private final ReadWriteLock launching = new ReentrantReadWriteLock();

    Supervisor(Launcher launcher, ProcessTable table) throws IOException {
        this.launcher = launcher;
        this.table = table;
        this.lease = WatchdogLease.open(id, table instanceof ProcTable);
    }

    /**
     * For processes that each get a session of their own, empty input, and one pipe for output and errors.
     *
     * @param scratch a writable folder, where a native library is unpacked for a moment
     */
    public static Supervisor forTasks(Path scratch) throws IOException {
        boolean portable = "portable".equals(System.getenv("LOCKSTEP_LAUNCHER"));
        Optional<Launcher> fast = portable ? Optional.empty() : NativeLauncher.load(scratch);
        return new Supervisor(fast.orElseGet(PortableLauncher::capturing), ProcessTable.ofThisMachine());
    }

    /** For processes that share this JVM's input, output, errors and terminal, and so get its Ctrl-C too. */
    public static Supervisor forTerminal() throws IOException {
        return new Supervisor(PortableLauncher.onTerminal(), ProcessTable.ofThisMachine());
    }

    /**
     * Lets processes start and live until this time of {@link System#nanoTime}. An earlier time than before changes
     * nothing.
     *
     * @return false if it is too late, because the lease has lapsed
     */
    public boolean extendLease(long deadlineNanos) {
        return lease.extend(deadlineNanos);
    }

    public boolean lapsed() {
        return lease.lapsed();
    }

    /** As {@link #lapsed}, but with no system call, so it may learn of a lapse a moment later. */
    boolean knownToHaveLapsed() {
        return lease.knownToHaveLapsed();
    }

    public Child start(ProcessSpec spec) throws LapsedException, IOException {
        return start(spec, DEFAULT_LINGER, DEFAULT_GRACE);
    }

    /**
     * Starts a process. One that cannot start by its own fault, such as a missing program, has an {@link Exit} that
     * says so.
     *
     * @param linger how long descendants that outlive it get to end by themselves
     * @param leftoverGrace between TERM and KILL, for those that do not
     * @throws IOException if the machine is out of processes, memory or file descriptors
     */
    public Child start(ProcessSpec spec, Duration linger, Duration leftoverGrace) throws LapsedException, IOException {
        launching.readLock().lock();
        try {
            spec.requireNoNul();
            ProcessTag mark = new ProcessTag(id, launches.incrementAndGet());
            ProcessSpec marked = spec.completedWith(mark);
            if (!lease.isHeld()) {
                throw new LapsedException();
            }
            long launchedAt = System.nanoTime();
            RootProcess leader = launcher.launch(marked, mark, lease::cover);
            table.onLaunched(leader.pid());
            ProcessTree family = new ProcessTree(table, mark, leader.pid(), launchedAt, lease::resume);
            families.add(family);
            if (lease.knownToHaveLapsed()) {
                family.kill();
            }
            return new RunningChild(this, leader, family, linger, leftoverGrace);
        } catch (CannotRunException e) {
            return new UnstartedChild(e.exit());
        } finally {
            launching.readLock().unlock();
        }
    }

    /** How many more tasks the kernel's limits leave room for. */
    public KernelLimits headroom() {
        return KernelLimits.measure(launcher.openFilesLimit());
    }

    void forget(ProcessTree family) {
        families.remove(family);
        lease.uncover(family.leader());
    }

    /** Kills every process with no grace, and waits until they are gone. Their exits are lost. */
    @Override
    public void close() {
        lease.end();
        launching.writeLock().lock();
        try {
            // No time limit: whoever goes on from here tells others that these processes are dead.
            while (!families.isEmpty()) {
                families.forEach(ProcessTree::kill);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
                families.removeIf(ProcessTree::isGone);
            }
            lease.close();
        } finally {
            launching.writeLock().unlock();
        }
    }
}
