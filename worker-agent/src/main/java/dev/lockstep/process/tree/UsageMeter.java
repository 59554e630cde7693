package dev.lockstep.process.tree;

import com.google.common.primitives.Longs;
import dev.lockstep.job.protocol.Usage;
import dev.lockstep.process.os.Cgroup;
import dev.lockstep.value.Limits;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Measures what a process tree uses, from samples and from what the kernel says at its end. For one thread. */
public final class UsageMeter {
    private static final Logger LOG = LoggerFactory.getLogger(UsageMeter.class);

    /** A shorter task is never sampled, since a sample would be a noticeable part of its cost. */
    private static final long FIRST_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    private static final Rate TO_REPORT = new Rate(Duration.ofMillis(500), 100, Duration.ofSeconds(10));
    private static final Rate TO_ENFORCE = new Rate(Duration.ofMillis(100), 20, Duration.ofSeconds(1));

    private final ProcessTable table;
    private final ProcessTree tree;
    private final @Nullable Cgroup cgroup;
    private final long memoryLimit;
    private final CpuLedger cpu;
    private final long startedAt = System.nanoTime();
    private long dueAt = startedAt + FIRST_NANOS;
    private long tookBefore = Integer.MAX_VALUE;
    private long peakKib;
    private boolean killedByKernel;
    private @Nullable Usage usage;

    /** The pause between samples: the usual one, or so many times as long as a sample took, up to the longest. */
    private record Rate(Duration usual, int perDuration, Duration longest) {}

    /** Without a cgroup, the caller must enforce {@code memoryLimit}, which is in bytes and 0 for none. */
    public UsageMeter(ProcessTable table, ProcessTree tree, @Nullable Cgroup cgroup, long memoryLimit) {
        this.table = table;
        this.tree = tree;
        this.cgroup = cgroup;
        this.memoryLimit = memoryLimit;
        this.cpu = new CpuLedger(tree.rootPid());
    }

    /** When the next sample is due, by {@link System#nanoTime}. */
    public long dueAt() {
        return dueAt;
    }

    /** {@code ofRoot} is the root's own usage, once it has ended. */
    public void sample(@Nullable Usage ofRoot) {
        long now = System.nanoTime();
        try {
            cpu.onSample(tree.sample(cpu.living()));
            peakKib = table.peakKib(cpu.living().values(), peakKib);
            if (usage != null || !cpu.living().isEmpty()) {
                update(ofRoot);
            }
        } catch (IOException e) {
            LOG.debug("Cannot measure the processes of {}", tree.rootPid(), e);
        }
        Rate rate = cgroup == null && memoryLimit > 0 ? TO_ENFORCE : TO_REPORT;
        long age = now - startedAt;
        long took = System.nanoTime() - now;
        // One slow sample may only have been kept off the CPU.
        long affordable = Longs.min(
                rate.perDuration() * Math.min(took, tookBefore), rate.longest().toNanos(), age);
        tookBefore = took;
        dueAt = now
                + Math.max(
                        Longs.constrainToRange(
                                age / 8, FIRST_NANOS, rate.usual().toNanos()),
                        affordable);
    }

    /** All processes have ended. */
    public void finish(@Nullable Usage ofRoot) {
        if (usage == null && cgroup == null) {
            usage = ofRoot;
            return;
        }
        cpu.onSample(List.of());
        if (cgroup != null) {
            killedByKernel = cgroup.ranOutOfMemory();
            // The cgroup's own peak includes the page cache, which tells nothing of what the task needs.
            peakKib = killedByKernel ? Math.max(peakKib, memoryLimit / Limits.KIB) : peakKib;
        }
        update(ofRoot);
    }

    private void update(@Nullable Usage ofRoot) {
        long cpuMillis = cgroup == null ? cpu.totalMillis(ofRoot == null ? 0 : ofRoot.cpuMillis()) : cgroup.cpuMillis();
        usage = new Usage(cpuMillis, Math.max(peakKib, ofRoot == null ? 0 : ofRoot.peakKib()));
    }

    /** Null until something has been measured. */
    public @Nullable Usage usage() {
        return usage;
    }

    /** With a cgroup, that is known only at the end. */
    public boolean isOverLimit() {
        return cgroup != null ? killedByKernel : memoryLimit > 0 && usage != null && usage.peakBytes() > memoryLimit;
    }
}
