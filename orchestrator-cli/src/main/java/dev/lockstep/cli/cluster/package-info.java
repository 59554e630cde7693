/** The commands that run, list and drain workers, and those that keep schedules. Internal.
 */
@NullMarked
package dev.lockstep.cli.cluster;

import org.jspecify.annotations.NullMarked;
