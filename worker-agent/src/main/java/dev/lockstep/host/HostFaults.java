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

/** Distinguishes failures caused by the host, such as a full disk or a process limit, from a task's own failures. */
final class HostFaults {
    /**
     * For this long after a shortage of processes, failures are attributed to it. Bash retries a fork for 15 seconds.
     */
    private static final long SHORTAGE_NANOS = TimeUnit.SECONDS.toNanos(20);

    private final Disk disk;
    private final Supervisor supervisor;
    private final HostHealth health;
    private final AttemptQueue queue;
    private final LossAllowance allowance = new LossAllowance();

    HostFaults(Disk disk, Supervisor supervisor, HostHealth health, AttemptQueue queue) {
        this.disk = disk;
        this.supervisor = supervisor;
        this.health = health;
        this.queue = queue;
    }

    /**
     * Finds why the agent's own work for an attempt failed, reports that to {@link HostHealth}, and returns the reason.
     */
    String diagnose(Throwable failure) {
        IOException diskError = disk.probe();
        if (diskError != null) {
            return health.reportWriteFailure(diskError);
        }
        KernelLimits headroom = supervisor.headroom();
        String resource = headroom.tasks() == 0 ? headroom.scarcest() : "a resource (" + failure.getMessage() + ")";
        String reason = "it is short of " + resource;
        queue.onShortage(resource);
        health.reportCannotStart(reason);
        return reason;
    }

    /**
     * Returns the end unchanged, or a loss if the host caused it. On a full disk neither a failure nor a success can be
     * trusted, because the task's writes may have failed.
     *
     * @param logFailure the error from writing the attempt's log, if there was one
     * @param startedAt a reading of {@link System#nanoTime}
     */
    AttemptEnd review(
            AttemptEnd end, @Nullable IOException logFailure, AttemptId id, long startedAt, boolean ranAlone) {
        boolean failed = end.kind() == Outcome.Kind.FAILED;
        IOException diskError = logFailure;
        if (diskError == null) {
            diskError = failed ? disk.checkByWriting() : disk.check();
        }
        if (diskError != null) {
            String reason = health.reportWriteFailure(diskError);
            return end.isTasksOwnResult() ? lose(id, reason, ranAlone) : end;
        }
        return failed ? reviewFailure(end, id, startedAt, ranAlone) : end;
    }

    /**
     * The kernel does not record a failed fork, and the shortage may be over by the time the task has failed. So a task
     * that failed while tasks together used much of the process limit counts as lost, and runs again with fewer tasks
     * beside it.
     */
    private AttemptEnd reviewFailure(AttemptEnd end, AttemptId id, long startedAt, boolean ranAlone) {
        long recently = System.nanoTime() - SHORTAGE_NANOS;
        // A short task can start and end between two measurements, so one from before its start counts too.
        ProcessHistory.Peak peak = queue.peakSince(recently);
        boolean blameless = peak.level() != ProcessHistory.Level.LOW && !ranAlone && allowance.take(id);
        if (!blameless && !sawExhaustion(peak, recently, startedAt)) {
            return end;
        }
        queue.onShortage(peak.resource());
        return AttemptEnd.lost(end.reason() + ", while its worker was short of " + peak.resource(), blameless);
    }

    private boolean sawExhaustion(ProcessHistory.Peak recent, long recently, long startedAt) {
        return recent.level() == ProcessHistory.Level.EXHAUSTED
                && (recently - startedAt > 0 || queue.peakSince(startedAt).level() == ProcessHistory.Level.EXHAUSTED);
    }

    /** A loss caused by the host. It counts against a task that ran alone, since no other task can have caused it. */
    AttemptEnd lose(AttemptId id, String reason, boolean ranAlone) {
        return AttemptEnd.lost(reason, !ranAlone && allowance.take(id));
    }
}
