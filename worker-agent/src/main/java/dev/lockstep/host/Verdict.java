package dev.lockstep.host;

import dev.lockstep.job.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ends, before its log and output are added.
 *
 * @param blameless whether it is a loss that does not count against the task
 */
record Verdict(Outcome.Kind kind, @Nullable Integer exitCode, String reason, boolean blameless) {
    static final Verdict SUCCESS = new Verdict(Outcome.Kind.SUCCEEDED, 0, "exit 0", false);

    static Verdict failed(@Nullable Integer exitCode, String reason) {
        return new Verdict(Outcome.Kind.FAILED, exitCode, reason, false);
    }

    static Verdict lost(String reason, boolean blameless) {
        return new Verdict(Outcome.Kind.LOST, null, reason, blameless);
    }

    /** Whether it judges the task itself, rather than what was done to it. */
    boolean judgesTask() {
        return kind == Outcome.Kind.SUCCEEDED || kind == Outcome.Kind.FAILED;
    }
}
