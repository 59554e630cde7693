package dev.lockstep.job.protocol;

import dev.lockstep.value.StoredAs;
import dev.lockstep.value.Withers;
import org.jspecify.annotations.Nullable;

/**
 * The current attempt of a gang.
 *
 * @param notBefore the end of its retry delay, or zero
 * @param start null until all members are claimed and it is released
 * @param passed how many calls of {@code lockstep barrier} all members have made
 * @param broken why no further call can pass
 * @param restartCause why this attempt is being stopped
 */
@Withers
public record Gang(
        AttemptCounts tries,
        long notBefore,
        @Nullable GangStart start,
        int passed,
        @Nullable String broken,
        @StoredAs("upset") @Nullable RestartCause restartCause)
        implements GangBuilder.With {

    /**
     * What ended an attempt early.
     *
     * @param next the attempt counts with which all start again, or null if the phase fails
     * @param loss whether a worker was lost
     */
    public record RestartCause(String reason, @Nullable AttemptCounts next, long notBefore, boolean loss) {}

    public static Gang forming(AttemptCounts tries, long notBefore) {
        return new Gang(tries, notBefore, null, 0, null, null);
    }

    public Gang started(GangStart start) {
        return withStart(start);
    }

    public Gang passing(int calls) {
        return withPassed(calls);
    }

    public Gang brokenBy(String reason) {
        return withBroken(broken == null ? reason : broken);
    }
}
