/**
 * The ways in which hosts agree: election, barriers, gates, locks, leases and live config. Phases and
 * users' scripts share them. Internal.
 */
@NullMarked
package dev.lockstep.coordination;

import org.jspecify.annotations.NullMarked;
