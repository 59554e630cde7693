package dev.lockstep.client;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of a job's state.
 *
 * @param waitingFor why it makes no progress, as a phrase; null while it does, and once it has ended
 * @param reason why it failed or was cancelled
 * @param submittedAt {@link Instant#EPOCH} if its stored record is damaged
 * @param phases every phase of the job's file, in order; for those of a loop, their latest round. Empty if its stored
 *     data cannot be read, which {@code reason} then says.
 */
public record JobStatus(
        String id,
        String name,
        @Nullable String description,
        JobState state,
        @Nullable String waitingFor,
        @Nullable String reason,
        Instant submittedAt,
        @Nullable Instant startedAt,
        @Nullable Instant endedAt,
        List<PhaseStatus> phases) {}
