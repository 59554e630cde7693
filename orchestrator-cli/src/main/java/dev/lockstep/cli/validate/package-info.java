/** The {@code validate} command, which checks job files and prints what they would run. Internal. */
@NullMarked
package dev.lockstep.cli.validate;

import org.jspecify.annotations.NullMarked;
