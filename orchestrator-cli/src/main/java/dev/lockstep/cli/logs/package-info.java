/** The {@code logs} command, and its text format. Internal. */
@NullMarked
package dev.lockstep.cli.logs;

import org.jspecify.annotations.NullMarked;
