/** The command {@code dashboard}, which runs the server of {@code dev.lockstep.dashboard}. Internal. */
@NullMarked
package dev.lockstep.cli.dashboard;

import org.jspecify.annotations.NullMarked;
