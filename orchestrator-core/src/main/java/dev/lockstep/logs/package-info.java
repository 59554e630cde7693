/**
 * Tasks' logs: the two files that a worker keeps per job, and gathering them from wherever tasks ran. Internal.
 */
@NullMarked
package dev.lockstep.logs;

import org.jspecify.annotations.NullMarked;
