package dev.lockstep.host;

import dev.lockstep.host.capacity.AttemptQueue;
import dev.lockstep.host.capacity.HostHealth;
import dev.lockstep.host.capacity.ProcessHistory;
import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.process.Supervisor;
import dev.lockstep.process.os.KernelLimits;
import dev.lockstep.workspace.Disk;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Tells what went wrong because of the host from what is a task's own failure. */
final class HostFaults {
    /** How long after a lack of processes a failure is put down to it. Bash tries to fork for 15 seconds. */
    private static final long SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(20);

    private final Disk disk;
    private final Supervisor supervisor;
    private final HostHealth trouble;
    private final AttemptQueue queue;
    private final LossAllowance allowance = new LossAllowance();

    HostFaults(Disk disk, Supervisor supervisor, HostHealth trouble, AttemptQueue queue) {
        this.disk = disk;
        this.supervisor = supervisor;
        this.trouble = trouble;
        this.queue = queue;
    }

    /** Finds and reports why the agent could not do its own part of an attempt, and returns that reason. */
    String explain(Throwable failure) {
        IOException full = disk.probe();
        if (full != null) {
            return trouble.ofDisk(full);
        }
        KernelLimits headroom = supervisor.headroom();
        String lacking = headroom.tasks() == 0 ? headroom.scarcest() : "a resource (" + failure.getMessage() + ")";
        String reason = "it is short of " + lacking;
        queue.onShortage(lacking);
        trouble.cannotStart(reason);
        return reason;
    }

    /**
     * The verdict, or a loss in its place. On a full disk neither a failure nor a success can be believed, because the
     * task's writes may have gone nowhere.
     *
     * @param startedAt by {@link System#nanoTime}
     */
    AttemptEnd review(AttemptEnd verdict, @Nullable IOException ofLog, AttemptId id, long startedAt, boolean ranAlone) {
        boolean failed = verdict.kind() == Outcome.Kind.FAILED;
        IOException full = ofLog;
        if (full == null) {
            full = failed ? disk.checkByWriting() : disk.check();
        }
        if (full != null) {
            String reason = trouble.ofDisk(full);
            return verdict.judgesTask() ? lose(id, reason, ranAlone) : verdict;
        }
        return failed ? reviewFailure(verdict, id, startedAt, ranAlone) : verdict;
    }

    /**
     * Nothing records that a process was refused a fork, and the shortage may be over by the time that it has failed.
     * So a failure among tasks that together took much of what there was earns another try with fewer of them.
     */
    private AttemptEnd reviewFailure(AttemptEnd verdict, AttemptId id, long startedAt, boolean ranAlone) {
        long recently = System.nanoTime() - SHORTAGE_NANOS;
        // A short task can come and go between two measurements, so for an excuse one from before its start will do.
        ProcessHistory.Peak use = queue.peakSince(recently);
        boolean excused = use.level() != ProcessHistory.Level.LOW && !ranAlone && allowance.take(id);
        if (!excused && !sawExhaustion(use, recently, startedAt)) {
            return verdict;
        }
        queue.onShortage(use.resource());
        return AttemptEnd.lost(verdict.reason() + ", while its worker was short of " + use.resource(), excused);
    }

    private boolean sawExhaustion(ProcessHistory.Peak recent, long recently, long startedAt) {
        return recent.level() == ProcessHistory.Level.EXHAUSTED
                && (recently - startedAt > 0 || queue.peakSince(startedAt).level() == ProcessHistory.Level.EXHAUSTED);
    }

    /** A task that ran alone has nobody to share the blame with. */
    AttemptEnd lose(AttemptId id, String reason, boolean ranAlone) {
        return AttemptEnd.lost(reason, !ranAlone && allowance.take(id));
    }
}
