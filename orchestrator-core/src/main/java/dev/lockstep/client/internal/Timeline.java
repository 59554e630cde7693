package dev.lockstep.client.internal;

import dev.lockstep.client.PhaseState;
import dev.lockstep.client.TaskState;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which worker ran which attempt, and when, in a job's latest phases. Its size does not depend on how many tasks they
 * have.
 *
 * @param phases in the order in which they opened; a loop's phases once for each round that is kept
 * @param omittedPhases how many phases are left out: earlier ones, and in a graph those that have yet to get slots
 */
public record Timeline(List<Phase> phases, int omittedPhases) {

    /**
     * One run of a phase.
     *
     * @param stragglerMillis an attempt that takes longer is a straggler: twice the median, and a second more
     * @param attempts by start; where there are {@code crowds}, only running ones and some that failed, were retried or
     *     were slow
     * @param crowds each worker's busy period, if the phase has too many attempts to list; otherwise empty. The name is
     *     that of a released JSON field.
     */
    public record Phase(
            String name,
            int round,
            PhaseState state,
            int total,
            Instant startedAt,
            @Nullable Instant endedAt,
            @Nullable Long stragglerMillis,
            List<Attempt> attempts,
            List<BusyPeriod> crowds) {}

    /**
     * One start of a task.
     *
     * @param state how it ended, or that it runs
     */
    public record Attempt(
            String worker,
            int index,
            int attempt,
            @Nullable String item,
            TaskState state,
            Instant startedAt,
            @Nullable Instant endedAt) {}

    /** When a worker was busy with a large phase, judged from a sample of its results. */
    public record BusyPeriod(String worker, Instant startedAt, Instant endedAt) {}
}
