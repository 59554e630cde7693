/**
 * Internal. The records that everything else speaks in: jobs, phases, offers and outcomes. They depend on the JDK
 * alone. Their component names are the stored format, and their times are milliseconds since the epoch.
 */
@NullMarked
package dev.lockstep.job;

import org.jspecify.annotations.NullMarked;
