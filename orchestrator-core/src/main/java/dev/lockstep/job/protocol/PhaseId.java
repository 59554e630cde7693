package dev.lockstep.job.protocol;

/** One opening of a phase, and so one barrier. A loop's next round and a user's retry are new openings. */
public record PhaseId(long job, int opening) implements Comparable<PhaseId> {
    public static PhaseId parse(String text) {
        int dash = text.indexOf('-');
        return new PhaseId(Long.parseLong(text.substring(0, dash)), Integer.parseInt(text.substring(dash + 1)));
    }

    @Override
    public int compareTo(PhaseId other) {
        return job == other.job ? Integer.compare(opening, other.opening) : Long.compare(job, other.job);
    }

    @Override
    public String toString() {
        return job + "-" + opening;
    }
}
