package dev.lockstep.scheduler.flow;

import dev.lockstep.job.state.Batch;
import dev.lockstep.scheduler.state.DecisionContext;
import dev.lockstep.scheduler.state.LiveJob;
import dev.lockstep.scheduler.state.OpenPhase;
import java.time.Duration;
import java.util.stream.LongStream;

/** When the passing of time next changes something for a job or a phase. */
public final class Deadlines {
    private Deadlines() {}

    public static long next(LiveJob job, DecisionContext at) {
        long timeout = ofJob(job, at);
        return timeout > at.now() ? timeout : Long.MAX_VALUE;
    }

    public static long next(OpenPhase phase, long now) {
        LongStream.Builder times =
                LongStream.builder().add(ofWait(phase, phase.run().times().blockedSince()));
        for (Batch batch : phase.run().backlog().batches()) {
            times.add(ofRetryDelay(phase, batch, now)).add(ofAvoidance(phase, batch, now));
        }
        return times.build().filter(time -> time > now).min().orElse(Long.MAX_VALUE);
    }

    /** The job's {@code timeout}, which counts from its start and until it is failing or cancelled. */
    static long ofJob(LiveJob job, DecisionContext at) {
        long startedAt = job.record().status().startedAt();
        Duration timeout = startedAt == 0 || job.record().abort() != null
                ? null
                : at.spec(job).timeout();
        return timeout == null ? Long.MAX_VALUE : startedAt + timeout.toMillis();
    }

    /** The phase's {@code wait_timeout}. */
    public static long ofWait(OpenPhase phase, long blockedSince) {
        Duration timeout = phase.placement().waitTimeout();
        return timeout == null || blockedSince == 0 ? Long.MAX_VALUE : blockedSince + timeout.toMillis();
    }

    /**
     * Until when tasks keep off the worker that they failed on. A task has few losses to spend, so after one it also waits
     * for as long as the phase's tasks take, in which time another worker should have a free slot.
     */
    public static long ofAvoidance(OpenPhase phase, Batch batch, long now) {
        long forSlot = batch.tries().losses() > 0 ? (long) phase.run().counts().meanMillis() : 0;
        return batch.failedOn() == null
                ? 0
                : ofRetryDelay(phase, batch, now) + RetryPolicy.AVOIDANCE.toMillis() + forSlot;
    }

    /** A delay that ends later than any can was set by a clock that was ahead, and counts as over. */
    public static long ofRetryDelay(OpenPhase phase, Batch batch, long now) {
        return batch.notBefore() == 0
                        || batch.notBefore() - now
                                > 2 * RetryPolicy.longestDelay(phase.failure()).toMillis()
                ? 0
                : batch.notBefore();
    }
}
