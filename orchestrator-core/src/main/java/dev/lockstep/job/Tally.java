package dev.lockstep.job;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The sums over a phase's results.
 *
 * @param failed tasks that failed for good
 * @param stopped tasks that were stopped, and members that succeeded in a gang that did not
 * @param mishaps attempts that did not succeed, whether or not they were retried
 * @param firstFailures the indices of the first tasks that failed for good, for {@code status} to show
 * @param yield the sums over its output
 * @param meanMillis how long its recent attempts took, or zero before the first has ended
 * @param storedBytes roughly what its results take in the store
 */
public record Tally(
        int succeeded,
        int failed,
        int stopped,
        int mishaps,
        List<Integer> firstFailures,
        Yield yield,
        double meanMillis,
        long storedBytes) {

    public static final Tally ZERO = new Tally(0, 0, 0, 0, List.of(), Yield.NONE, 0, 0);

    private static final int FAILURES_SHOWN = 10;
    /** A compressed result without its texts. */
    private static final int RESULT_BYTES = 20;

    /** The sums over a phase's output, as in {@link Output}. */
    public record Yield(long bytes, int items, boolean done) {
        static final Yield NONE = new Yield(0, 0, false);

        Yield plus(@Nullable Output output) {
            return output == null
                    ? this
                    : new Yield(bytes + output.bytes(), items + output.items(), done || output.done());
        }
    }

    public Tally plus(TaskResult result) {
        Outcome outcome = result.outcome();
        boolean success = outcome.kind() == Outcome.Kind.SUCCEEDED;
        boolean stop = outcome.kind() == Outcome.Kind.STOPPED;
        boolean failure = !success && !stop && !result.retried();
        List<Integer> shown = failure && firstFailures.size() < FAILURES_SHOWN
                ? Stream.concat(firstFailures.stream(), Stream.of(outcome.index()))
                        .toList()
                : firstFailures;
        return new Tally(
                succeeded + (success ? 1 : 0),
                failed + (failure ? 1 : 0),
                stopped + (stop ? 1 : 0),
                mishaps + (success ? 0 : 1),
                shown,
                this.yield.plus(outcome.output()),
                meanWith(outcome),
                storedBytes + bytesOf(outcome));
    }

    /** For a user's retry: only successes still count. */
    public Tally successesOnly() {
        return new Tally(succeeded, 0, 0, 0, List.of(), this.yield, meanMillis, storedBytes);
    }

    /** For a gang that starts over: nothing counts, though its results stay stored. */
    public Tally restarted() {
        return new Tally(0, 0, 0, mishaps, List.of(), Yield.NONE, meanMillis, storedBytes);
    }

    /** For a gang that did not succeed as a whole: its members' successes do not count. */
    public Tally withoutSuccesses() {
        return new Tally(0, failed, stopped + succeeded, mishaps, firstFailures, Yield.NONE, meanMillis, storedBytes);
    }

    private double meanWith(Outcome outcome) {
        if (outcome.kind() == Outcome.Kind.LOST || outcome.kind() == Outcome.Kind.STOPPED) {
            return meanMillis;
        }
        double took = Math.max(1, outcome.endedAt() - outcome.task().startedAt());
        return meanMillis == 0 ? took : 0.9 * meanMillis + 0.1 * took;
    }

    private static long bytesOf(Outcome outcome) {
        Outcome.Failure failure = outcome.failure();
        Progress progress = outcome.task().progress();
        return RESULT_BYTES
                + (outcome.output() == null ? 0L : outcome.output().bytes())
                + (failure == null || failure.lastLines() == null
                        ? 0
                        : failure.lastLines().length())
                + (progress == null || progress.message() == null
                        ? 0
                        : progress.message().length());
    }
}
