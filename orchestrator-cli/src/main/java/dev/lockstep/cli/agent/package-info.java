/**
 * Implements the two commands that start workers: {@code agent} for a cluster, and {@code run} for one machine.
 * Internal.
 */
@NullMarked
package dev.lockstep.cli.agent;

import org.jspecify.annotations.NullMarked;
