/**
 * The command {@code logs}, and how it lays out the lines of many tasks. Internal.
 */
@NullMarked
package dev.lockstep.cli.logs;

import org.jspecify.annotations.NullMarked;
