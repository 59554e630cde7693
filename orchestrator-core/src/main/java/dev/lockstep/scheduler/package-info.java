/**
 * Internal. The coordinator's decisions: a {@link dev.lockstep.scheduler.ClusterState} and the time go in, and {@link
 * dev.lockstep.scheduler.Change}s come out. There is no I/O, clock or thread here. Start at {@link
 * dev.lockstep.scheduler.Scheduler}.
 */
@NullMarked
package dev.lockstep.scheduler;

import org.jspecify.annotations.NullMarked;
