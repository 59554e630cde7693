/**
 * Parses cron expressions, and computes the times at which a schedule fires, which are called slots. It has no clock:
 * callers pass the time in. Internal.
 */
@NullMarked
package dev.lockstep.cron;

import org.jspecify.annotations.NullMarked;
