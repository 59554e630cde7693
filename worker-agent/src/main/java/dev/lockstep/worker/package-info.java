/**
 * Decides what a worker does: which offers it claims, which tasks it starts and what it reports. {@code Worker} makes
 * the decisions without I/O, and {@link dev.lockstep.worker.WorkerSession} connects it to ZooKeeper and to a
 * {@link dev.lockstep.worker.Host}. Internal.
 */
@NullMarked
package dev.lockstep.worker;

import org.jspecify.annotations.NullMarked;
