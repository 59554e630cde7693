/**
 * Formats a job's status for people: as a report, redrawn in place on a terminal, or as plain progress lines. Internal.
 */
@NullMarked
package dev.lockstep.cli.display;

import org.jspecify.annotations.NullMarked;
