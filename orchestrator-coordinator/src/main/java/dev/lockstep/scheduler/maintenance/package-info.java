/**
 * Rules that bound the store: its budget, the expiry of old jobs, and removing what closed phases and departed workers
 * have left. Internal.
 */
@NullMarked
package dev.lockstep.scheduler.maintenance;

import org.jspecify.annotations.NullMarked;
