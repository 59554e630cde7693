/**
 * Lockstep's own ZooKeeper servers: alone, in an ensemble, and as the local state of {@code lockstep run}.
 * They admit only those who have the cluster's key. Internal.
 */
@NullMarked
package dev.lockstep.server;

import org.jspecify.annotations.NullMarked;
