/**
 * The entry point of the {@code lockstep} command, the list of its subcommands, and its error reporting. The
 * subcommands are picocli classes in the packages below, and build on {@code cli.common}. Internal.
 */
@NullMarked
package dev.lockstep.cli;

import org.jspecify.annotations.NullMarked;
