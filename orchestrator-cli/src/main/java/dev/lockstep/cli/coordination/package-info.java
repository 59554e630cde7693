/** Implements the commands with which scripts coordinate: gates, locks, barriers and the cluster's config. Internal. */
@NullMarked
package dev.lockstep.cli.coordination;

import org.jspecify.annotations.NullMarked;
