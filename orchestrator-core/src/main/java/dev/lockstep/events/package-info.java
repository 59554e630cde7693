/** The coordinator's log, as each coordinator keeps it on its own disk, and as any host reads it across their terms. */
@NullMarked
package dev.lockstep.events;

import org.jspecify.annotations.NullMarked;
