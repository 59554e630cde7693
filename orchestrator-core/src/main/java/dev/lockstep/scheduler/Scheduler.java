package dev.lockstep.scheduler;

import dev.lockstep.job.Archive;
import java.util.List;

/** Decides what to change next. Each step sees the changes of those before it, and all are committed together. */
public final class Scheduler {
    private final Archive archive;
    private final Retention retention;

    public Scheduler(Archive archive, Retention retention) {
        this.archive = archive;
        this.retention = retention;
    }

    /**
     * What was decided.
     *
     * @param changes small enough for one transaction
     * @param wakeAt when to decide again even if nothing happens
     */
    public record Decision(List<Change> changes, long wakeAt) {}

    /** The changes are applied to {@code state} as they are made, so it must be discarded unless they commit. */
    public Decision decide(ClusterState state, long now) {
        Plan plan = new Plan(state, archive, now);
        Requests.answer(plan);
        Timetable.fire(plan);
        for (Job job : state.liveJobs()) {
            Returns.fold(job, plan);
            JobFlow.advance(job, plan);
        }
        Dispatch.offer(plan);
        for (Job job : state.liveJobs()) {
            Waits.explain(job, plan);
            Invitations.update(job, plan);
        }
        Housekeeping.tidy(plan);
        retention.enforce(plan);
        return plan.decision();
    }
}
