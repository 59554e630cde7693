/**
 * Rules that share out the workers: which task goes where, what each worker is told, and why a phase has to wait.
 * Internal.
 */
@NullMarked
package dev.lockstep.scheduler.placement;

import org.jspecify.annotations.NullMarked;
