package dev.lockstep.job;

/**
 * A task's history, which travels with it.
 *
 * @param attempt the number of its next start
 * @param failures how many of its retries it has used
 * @param losses how many workers were lost with it
 */
public record Tries(int attempt, int failures, int losses) {
    public static Tries first(int attempt) {
        return new Tries(attempt, 0, 0);
    }

    public boolean untried() {
        return failures == 0 && losses == 0;
    }

    public Tries afterFailure() {
        return new Tries(attempt + 1, failures + 1, losses);
    }

    public Tries afterLoss() {
        return new Tries(attempt + 1, failures, losses + 1);
    }
}
