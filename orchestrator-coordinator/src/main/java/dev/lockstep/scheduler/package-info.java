/**
 * The coordinator's decisions: a {@link dev.lockstep.scheduler.state.ClusterState} and the time go in, and {@link
 * dev.lockstep.scheduler.state.Change}s come out. There is no I/O, clock or thread here. Start at {@link
 * dev.lockstep.scheduler.Scheduler}. Internal.
 */
@NullMarked
package dev.lockstep.scheduler;

import org.jspecify.annotations.NullMarked;
