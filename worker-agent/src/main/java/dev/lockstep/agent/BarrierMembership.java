package dev.lockstep.agent;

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

/** A worker's node inside a phase's barrier, which shows its running tasks and their progress. */
final class BarrierMembership {
    /** Changes are gathered for this long, so tasks that end sooner cost no write. */
    private static final long GATHER_MILLIS = 200;

    private final WorkerInfo worker;
    private final DoubleBarrier barrier;
    private final Map<Integer, RunningTask> running = new TreeMap<>();
    private @Nullable Member stored;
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

    boolean isInside() {
        return stored != null;
    }

    OptionalLong leftAt() {
        return leftAt;
    }

    long dueAt() {
        return stored == null || changedAt == Long.MAX_VALUE ? Long.MAX_VALUE : changedAt + GATHER_MILLIS;
    }

    /** A report brings the node up to date if it shows any task, so that none is shown running after its outcome. */
    void draft(PendingTransaction draft, boolean inside, boolean withReport, long now, long wallMillis) {
        if (!inside) {
            if (stored != null) {
                draft.add(barrier.leave(worker.registration()), committedAt -> {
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
        draft.add(stored == null ? barrier.enter(member) : barrier.report(member), committedAt -> {
            stored = member;
            changedAt = member.running().equals(List.copyOf(running.values())) ? Long.MAX_VALUE : now;
        });
    }
}
