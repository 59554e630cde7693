/** Turns the chunks of tasks' logs into whole lines, for {@code lockstep logs} and the HTTP API. Internal. */
@NullMarked
package dev.lockstep.logformat;

import org.jspecify.annotations.NullMarked;
