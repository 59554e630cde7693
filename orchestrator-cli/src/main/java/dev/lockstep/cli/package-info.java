/**
 * The {@code lockstep} command: its entry point, and what all subcommands share. Each subcommand is a
 * picocli class, here or in a feature package below. Internal.
 */
@NullMarked
package dev.lockstep.cli;

import org.jspecify.annotations.NullMarked;
