package dev.lockstep.job.protocol;

import dev.lockstep.value.Since;

/**
 * A task's history, which travels with it.
 *
 * @param attempt the number of its next start
 * @param failures how many of its retries it has used
 * @param losses how many workers were lost with it
 * @param interruptions how often it was lost for a reason that it cannot have caused
 */
public record AttemptCounts(
        int attempt, int failures, int losses, @Since(2) int interruptions) {
    public static AttemptCounts first(int attempt) {
        return new AttemptCounts(attempt, 0, 0, 0);
    }

    public boolean untried() {
        return failures == 0 && losses == 0 && interruptions == 0;
    }

    public AttemptCounts afterFailure() {
        return new AttemptCounts(attempt + 1, failures + 1, losses, interruptions);
    }

    public AttemptCounts afterLoss() {
        return new AttemptCounts(attempt + 1, failures, losses + 1, interruptions);
    }

    public AttemptCounts afterLossBeforeStart() {
        return new AttemptCounts(attempt, failures, losses + 1, interruptions);
    }

    public AttemptCounts afterInterruption() {
        return new AttemptCounts(attempt + 1, failures, losses, interruptions + 1);
    }
}
