package dev.lockstep.job;

import org.jspecify.annotations.Nullable;

/**
 * How an attempt ended.
 *
 * @param task the attempt, with its last progress
 * @param failure null if it succeeded
 * @param output null unless it succeeded and wrote some
 */
public record Outcome(
        RunningTask task,
        Kind kind,
        long endedAt,
        @Nullable Failure failure,
        @Nullable Output output) {
    /** The ways to end. */
    public enum Kind {
        SUCCEEDED,
        FAILED,
        /** Its worker died, was cut off or shut down. */
        LOST,
        /** The coordinator stopped it: a cancel, a job's timeout or a gang member's failure. */
        STOPPED
    }

    /**
     * Why an attempt did not succeed.
     *
     * @param exitCode 124 for a timeout or a stall; null if it never gave one
     * @param reason a short phrase, such as "exit 3" or "timed out after 5m"
     * @param lastLines the end of its log, at most {@link #LAST_LINES_CHARACTERS}
     */
    public record Failure(
            @Nullable Integer exitCode,
            String reason,
            @Nullable String lastLines) {
        public static final int LAST_LINES_CHARACTERS = 2_000;
        public static final int TIMED_OUT = 124;
    }

    public int index() {
        return task.index();
    }

    public String reason() {
        return failure == null ? "exit 0" : failure.reason();
    }

    /** The same attempt, ended otherwise. */
    public Outcome failedBy(Kind kind, Failure failure) {
        return new Outcome(task, kind, endedAt, failure, null);
    }

    /** Roughly what it takes to store, at most. */
    public int weight() {
        return 200
                + (task.label() == null ? 0 : 3 * task.label().length())
                + (task.progress() == null ? 0 : 3 * Progress.MESSAGE_CHARACTERS)
                + (failure == null ? 0 : 3 * Failure.LAST_LINES_CHARACTERS)
                + (output == null ? 0 : output.content().size() * 4 / 3);
    }
}
