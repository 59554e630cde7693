package dev.lockstep.worker;

import dev.lockstep.coordination.DoubleBarrier;
import dev.lockstep.job.protocol.Member;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.job.protocol.WorkerInfo;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A worker's member znode in a phase's barrier, which lists its running tasks and their progress. */
final class BarrierMembership {
    /** Changes are batched for this long, so that a task that ends sooner causes no write. */
    private static final long BATCH_MILLIS = 200;

    private final WorkerInfo worker;
    private final DoubleBarrier barrier;
    private final Map<Integer, RunningTask> running = new TreeMap<>();
    /** The content of the znode, or null while the worker is outside the barrier. */
    private @Nullable Member stored;

    /** The time of the oldest change that is not stored yet, or {@code Long.MAX_VALUE} if there is none. */
    private long changedAt = Long.MAX_VALUE;

    private OptionalLong leftAt = OptionalLong.empty();

    BarrierMembership(WorkerInfo worker, PhaseId phase) {
        this.worker = worker;
        this.barrier = new DoubleBarrier(phase);
    }

    void onRunning(RunningTask task, long now) {
        running.put(task.index(), task);
        changedAt = Math.min(changedAt, now);
    }

    void onEnded(int index, long now) {
        running.remove(index);
        changedAt = Math.min(changedAt, now);
    }

    /** The znode was ephemeral. */
    void onSessionEnded() {
        stored = null;
    }

    boolean isInside() {
        return stored != null;
    }

    OptionalLong leftAt() {
        return leftAt;
    }

    long dueAt() {
        return stored == null || changedAt == Long.MAX_VALUE ? Long.MAX_VALUE : changedAt + BATCH_MILLIS;
    }

    /**
     * Adds the operation that enters, updates or leaves the barrier, if one is due.
     *
     * @param inside whether the worker should be inside the barrier after this transaction
     * @param withReport whether the transaction reports outcomes. The znode is then updated at once if it lists any
     *     task, so that no task is shown as running after its outcome is stored.
     */
    void addWrite(PendingTransaction transaction, boolean inside, boolean withReport, long now, long wallMillis) {
        if (!inside) {
            if (stored != null) {
                transaction.add(barrier.leave(worker.registration()), committedAt -> {
                    stored = null;
                    leftAt = OptionalLong.of(committedAt);
                });
            }
            return;
        }
        if (stored != null && now < dueAt() && !(withReport && !stored.running().isEmpty())) {
            return;
        }
        Member member = new Member(
                worker.name(),
                worker.registration(),
                stored == null ? wallMillis : stored.enteredAt(),
                List.copyOf(running.values()));
        transaction.add(stored == null ? barrier.enter(member) : barrier.report(member), committedAt -> {
            stored = member;
            changedAt = member.running().equals(List.copyOf(running.values())) ? Long.MAX_VALUE : now;
        });
    }
}
