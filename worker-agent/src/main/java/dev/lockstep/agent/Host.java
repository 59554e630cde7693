package dev.lockstep.agent;

import dev.lockstep.job.protocol.AttemptId;
import dev.lockstep.job.protocol.GangStart;
import dev.lockstep.job.protocol.Outcome;
import dev.lockstep.job.protocol.PhaseContext;
import dev.lockstep.job.protocol.PhaseId;
import dev.lockstep.job.protocol.RunningTask;
import dev.lockstep.value.SpillBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a worker's decisions ask of the machine. Every method returns at once and calls nothing back before it has
 * returned; what follows is told to {@link Events}. There is one host per registration.
 */
public interface Host extends AutoCloseable {
    /**
     * Fetches what a phase's tasks need. Leads to {@link Events#onPrepared} or {@link Events#onTrouble}. A phase may be
     * asked for again before the answer; once prepared it stays so until it is forgotten.
     */
    void prepare(PhaseContext phase);

    /**
     * Starts an attempt of a prepared phase. Leads to exactly one {@link Events#onEnded} or {@link
     * Events#onNotStarted}. The coordinator has made sure that slots and resources suffice.
     */
    void launch(PhaseContext phase, AttemptId attempt, @Nullable GangStart gang);

    /** Stops an attempt with its grace. Unless it has ended already, it ends as {@code kind}, for this reason. */
    void stop(AttemptId attempt, Outcome.Kind kind, String reason);

    /** Lets a gang member out of {@code lockstep barrier}: passed, or failed for the given reason. */
    void answerBarrier(AttemptId attempt, @Nullable String failure);

    /** Frees what was prepared for a phase, of which nothing runs any more. */
    void forget(PhaseId phase);

    /** A TCP port that is free now. */
    int freePort();

    /**
     * Lets tasks live until this time of {@link System#nanoTime}, which is no earlier than the one before. Past it they
     * are killed and end as lost, even if this process is frozen or dead, and nothing more starts.
     *
     * @return false if it is too late, which is final
     */
    boolean extendLease(long deadlineNanos);

    /** Kills every task with no grace. Unlike the other methods it waits, until their processes are gone. */
    @Override
    void close();

    /** What the host tells the worker, from any thread. */
    interface Events {
        void onPrepared(PhaseId phase);

        /** An attempt has started, or its progress has changed. */
        void onRunning(AttemptId attempt, RunningTask task);

        /** A gang member has called {@code lockstep barrier} once more. */
        void onBarrier(AttemptId attempt);

        /**
         * Hands over an output that is stored as pages, just before the attempt's {@link #onEnded}. The worker reads it a
         * page at a time, and discards it.
         */
        void onLargeOutput(AttemptId attempt, SpillBuffer content);

        /** An attempt has ended, and all its processes are gone. A task that cannot start by its own fault fails. */
        void onEnded(AttemptId attempt, Outcome outcome);

        /** Nothing of an attempt ran, through no fault of its own, so that another worker can take it. */
        void onNotStarted(AttemptId attempt);

        /**
         * The host cannot work, as with a full disk or a failed download; or, with null, it can again. It finds that
         * out by itself, and phases that were not prepared by then are asked for anew.
         */
        void onTrouble(@Nullable String trouble);
    }
}
