/**
 * Connects to a cluster's ZooKeeper. It holds the address, key and TLS settings, the {@link
 * dev.lockstep.connection.Session}, which never retries a write, and the implementation of {@link
 * dev.lockstep.store.tree.Tree} on ZooKeeper. Internal.
 */
@NullMarked
package dev.lockstep.connection;

import org.jspecify.annotations.NullMarked;
