/**
 * Runs ZooKeeper inside Lockstep: as a standalone server, as a member of an ensemble, or as the local state of {@code
 * lockstep run}. These servers admit only clients that have the cluster's key. Internal.
 */
@NullMarked
package dev.lockstep.server;

import org.jspecify.annotations.NullMarked;
