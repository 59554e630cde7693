package dev.lockstep.job.state;

import dev.lockstep.job.definition.Loop;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a user's retry keeps of a job whose phases run one after another: all before its first incomplete phase. */
public final class SequenceRetryScope {
    private final RetryTerms terms;
    private final Map<Loop, Integer> lastRounds = new HashMap<>();
    private final @Nullable PhaseRun incomplete;

    public SequenceRetryScope(RetryTerms terms) {
        this.terms = terms;
        terms.runs().forEach(run -> loopOf(run).ifPresent(loop -> lastRounds.merge(loop, run.round(), Math::max)));
        this.incomplete = terms.runs().stream()
                .filter(run -> run.isIncomplete() && !run.context().followsAbort() && isOfLastRound(run))
                .findFirst()
                .orElse(null);
    }

    /** An earlier round cannot be reopened: the outputs that it read are no longer kept. */
    private boolean isOfLastRound(PhaseRun run) {
        return loopOf(run).map(lastRounds::get).orElse(0) <= run.round();
    }

    private Optional<Loop> loopOf(PhaseRun run) {
        return terms.specBefore().loopAt(terms.positionBefore(run));
    }

    /** The phase to go back to, or null if the job was aborted between two. */
    public @Nullable PhaseRun incomplete() {
        return incomplete;
    }

    /** Whether a run's results stand, wholly or in part. */
    public boolean isKept(PhaseRun run) {
        if (incomplete == null) {
            return !run.context().followsAbort();
        }
        return run.equals(incomplete)
                ? run.counts().succeeded() > 0 || isUnchanged(run)
                : run.runId().firstOpening() < incomplete.runId().firstOpening();
    }

    private boolean isUnchanged(PhaseRun run) {
        return terms.positionBefore(run) == terms.positionAfter(run) && terms.hasSameTasks(run);
    }

    Optional<String> refusal() {
        return incomplete == null && terms.job().abort() == null
                ? Optional.of(terms.nothingToRetry())
                : terms.runs().stream().flatMap(run -> refusal(run).stream()).findFirst();
    }

    private Optional<String> refusal(PhaseRun run) {
        if (isKept(run) && !isUnchanged(run)) {
            return Optional.of(RetryTerms.mustKeepTasks(run));
        }
        return isKept(run) && !run.equals(incomplete)
                ? Optional.empty()
                : terms.atMostOnce(run, run.equals(incomplete));
    }
}
