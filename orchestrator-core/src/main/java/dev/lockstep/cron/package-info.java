/** The times at which a schedule fires. It has no clock: callers pass the time in. Internal.
 */
@NullMarked
package dev.lockstep.cron;

import org.jspecify.annotations.NullMarked;
