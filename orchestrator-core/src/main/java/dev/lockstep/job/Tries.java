package dev.lockstep.job;

/**
 * A task's history, which travels with it.
 *
 * @param attempt the number of its next start
 * @param failures how many of its retries it has used
 * @param losses how many workers were lost with it
 * @param interruptions how often it was lost for a reason that it cannot have caused
 */
public record Tries(
        int attempt, int failures, int losses, @Since(2) int interruptions) {
    public static Tries first(int attempt) {
        return new Tries(attempt, 0, 0, 0);
    }

    public boolean untried() {
        return failures == 0 && losses == 0 && interruptions == 0;
    }

    public Tries afterFailure() {
        return new Tries(attempt + 1, failures + 1, losses, interruptions);
    }

    public Tries afterLoss() {
        return new Tries(attempt + 1, failures, losses + 1, interruptions);
    }

    public Tries afterLossBeforeStart() {
        return new Tries(attempt, failures, losses + 1, interruptions);
    }

    public Tries afterInterruption() {
        return new Tries(attempt + 1, failures, losses, interruptions + 1);
    }
}
