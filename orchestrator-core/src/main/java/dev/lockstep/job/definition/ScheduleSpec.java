package dev.lockstep.job.definition;

/** When a scheduled job runs. */
public record ScheduleSpec(String cron, String timezone, Overlap overlap, CatchUp catchUp) {
    /** What happens at a scheduled time while an earlier run is unfinished. */
    public enum Overlap {
        SKIP,
        QUEUE,
        ALLOW
    }

    /** What happens to scheduled times that passed while no coordinator ran. */
    public enum CatchUp {
        NONE,
        LATEST
    }
}
