/**
 * The coordinator: one thread that reads what has changed, asks the scheduler, commits its decision behind
 * the leader's fence, and writes the progress log. Internal.
 */
@NullMarked
package dev.lockstep.coordinator;

import org.jspecify.annotations.NullMarked;
