/**
 * Coordination primitives on ZooKeeper: leader election, barriers, gates, locks, leases, watched config, and the watch
 * that everything else is built on ({@link dev.lockstep.coordination.ChangedPaths}). Both phases and users' scripts use
 * them. Internal.
 */
@NullMarked
package dev.lockstep.coordination;

import org.jspecify.annotations.NullMarked;
