/**
 * Runs processes under a lease: stops each with all its descendants, and kills them all when the lease expires. Start
 * at {@link dev.lockstep.process.Supervisor}. Internal.
 */
@NullMarked
package dev.lockstep.process;

import org.jspecify.annotations.NullMarked;
