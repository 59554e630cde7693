/**
 * The building blocks of every command: the common options, the connection, the terminal, exit codes and logging.
 * Internal.
 */
@NullMarked
package dev.lockstep.cli.common;

import org.jspecify.annotations.NullMarked;
