package dev.lockstep.job.protocol;

import dev.lockstep.value.Since;
import dev.lockstep.value.Withers;

/**
 * How often a task has started and failed. It is stored with the task in the backlog, an offer or a report.
 *
 * @param attempt the number of its next start
 * @param failures how many of its retries it has used
 * @param losses how many workers were lost with it
 * @param interruptions how often it was lost for a reason that it cannot have caused
 */
@Withers
public record AttemptCounts(
        int attempt, int failures, int losses, @Since(2) int interruptions) implements AttemptCountsBuilder.With {
    public static AttemptCounts first(int attempt) {
        return new AttemptCounts(attempt, 0, 0, 0);
    }

    public boolean untried() {
        return failures == 0 && losses == 0 && interruptions == 0;
    }

    public AttemptCounts afterFailure() {
        return withAttempt(attempt + 1).withFailures(failures + 1);
    }

    public AttemptCounts afterLoss() {
        return withAttempt(attempt + 1).withLosses(losses + 1);
    }

    public AttemptCounts afterLossBeforeStart() {
        return withLosses(losses + 1);
    }

    public AttemptCounts afterInterruption() {
        return withAttempt(attempt + 1).withInterruptions(interruptions + 1);
    }
}
