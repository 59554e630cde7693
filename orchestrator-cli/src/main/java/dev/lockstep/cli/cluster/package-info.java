/** Internal. The commands that run, list and drain workers, and those that keep schedules. */
@NullMarked
package dev.lockstep.cli.cluster;

import org.jspecify.annotations.NullMarked;
