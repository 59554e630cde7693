package dev.lockstep.scheduler.state;

import dev.lockstep.job.state.Ledger;
import java.time.Duration;

/**
 * How long finished jobs are kept.
 *
 * @param budget the bytes that all jobs may take; past it, the oldest finished ones go sooner
 */
public record Retention(Duration age, long budget) {
    public static final Retention DEFAULT = new Retention(Duration.ofDays(7), Ledger.EMPTY.budget());
}
