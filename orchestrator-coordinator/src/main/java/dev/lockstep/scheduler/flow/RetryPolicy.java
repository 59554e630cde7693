package dev.lockstep.scheduler.flow;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.lockstep.job.definition.FailurePolicy;
import dev.lockstep.job.protocol.AttemptCounts;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.state.PhaseRun;
import dev.lockstep.job.state.PhaseRun.Halt;
import dev.lockstep.value.Limits;
import dev.lockstep.value.Text;
import java.time.Duration;
import java.util.Optional;

/** What follows an attempt that did not succeed: another try, or the failure of its task and perhaps its phase. */
public final class RetryPolicy {
    /** How long a retry waits for another worker than the one that it failed on. */
    static final Duration AVOIDANCE = Duration.ofSeconds(5);

    private static final Duration LONGEST_DELAY = Duration.ofMinutes(5);

    private RetryPolicy() {}

    /** The attempt counts of a task's next start, and the delay before it. */
    record NextAttempt(AttemptCounts tries, Duration delay) {}

    static Optional<NextAttempt> nextAttempt(Outcome outcome, AttemptCounts tries, FailurePolicy policy) {
        return switch (outcome.kind()) {
            case SUCCEEDED, STOPPED -> Optional.empty();
            case LOST -> afterLoss(requireNonNull(outcome.failure()).blameless(), tries, policy);
            case FAILED ->
                tries.failures() < policy.retries() && isWorthRetrying(outcome, policy)
                        ? Optional.of(
                                new NextAttempt(tries.afterFailure(), delay(policy.retryDelay(), tries.failures())))
                        : Optional.empty();
        };
    }

    /** Losses that are not blamed on the task have a limit too, in case it restarts its own agent every time. */
    static Optional<NextAttempt> afterLoss(boolean blameless, AttemptCounts tries, FailurePolicy policy) {
        boolean last = blameless ? tries.interruptions() + 1 >= Limits.INTERRUPTIONS : isLastChance(tries);
        return policy.atMostOnce() || last
                ? Optional.empty()
                : Optional.of(
                        new NextAttempt(blameless ? tries.afterInterruption() : tries.afterLoss(), Duration.ZERO));
    }

    /** Whether one more loss fails the task. */
    public static boolean isLastChance(AttemptCounts tries) {
        return tries.losses() + 1 >= Limits.LOSSES;
    }

    private static boolean isWorthRetrying(Outcome outcome, FailurePolicy policy) {
        Integer exitCode = requireNonNull(outcome.failure()).exitCode();
        return policy.retryOn().isEmpty()
                || (exitCode != null && policy.retryOn().contains(exitCode));
    }

    static Duration longestDelay(FailurePolicy policy) {
        return Comparators.max(policy.retryDelay(), LONGEST_DELAY);
    }

    /** Doubles up to five minutes. A first delay that is longer than that stays as it is. */
    static Duration delay(Duration first, int failures) {
        if (first.compareTo(LONGEST_DELAY) >= 0) {
            return first;
        }
        Duration doubled = first.multipliedBy(1L << Math.min(failures, 30));
        return doubled.compareTo(LONGEST_DELAY) < 0 ? doubled : LONGEST_DELAY;
    }

    /** If a lost task will not run again, adds the cause of that to its reason. */
    static Outcome explained(Outcome outcome, AttemptCounts tries, FailurePolicy policy) {
        if (outcome.kind() != Outcome.Kind.LOST
                || nextAttempt(outcome, tries, policy).isPresent()) {
            return outcome;
        }
        Outcome.Failure failure = requireNonNull(outcome.failure());
        String why = policy.atMostOnce()
                ? "with on_lost: fail it does not run again"
                : failure.blameless()
                        ? "its worker has stopped under it " + Limits.INTERRUPTIONS + " times"
                        : "it has been lost with its worker " + Limits.LOSSES
                                + " times, and may be what brings them down";
        return outcome.failedBy(
                Outcome.Kind.LOST,
                new Outcome.Failure(null, failure.reason() + "; " + why, failure.lastLines(), failure.blameless()));
    }

    /** Why the phase fails, if more of its tasks have than it allows. */
    static Optional<Halt> excess(PhaseRun phase, FailurePolicy policy) {
        int failed = phase.counts().failed();
        int allowed = policy.allowFailures().outOf(phase.total());
        if (failed <= allowed) {
            return Optional.empty();
        }
        String reason =
                Text.count(failed, "task") + " failed" + (allowed == 0 ? "" : ", and allow_failures is " + allowed);
        return Optional.of(new Halt(PhaseRun.Stage.FAILED, reason, false));
    }
}
