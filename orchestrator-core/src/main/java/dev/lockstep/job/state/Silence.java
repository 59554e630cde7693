package dev.lockstep.job.state;

import dev.lockstep.value.IndexSet;

/**
 * Tasks that may still be running on a worker whose session has ended. It is stored only to be shown: the coordinator
 * counts the grace on its own monotonic clock.
 *
 * @param startedAt when they were claimed
 * @param lostAt when they count as lost, unless the worker returns
 */
public record Silence(String worker, IndexSet tasks, int attempt, long startedAt, long lostAt) {}
