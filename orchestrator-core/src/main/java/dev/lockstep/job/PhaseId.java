package dev.lockstep.job;

/** One opening of a phase, and so one barrier. A loop's next round and a user's retry are new openings. */
public record PhaseId(long job, int opening) {
    @Override
    public String toString() {
        return job + "-" + opening;
    }
}
