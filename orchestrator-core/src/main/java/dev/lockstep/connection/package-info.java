/**
 * The way to a cluster: its address, its key and TLS. Internal are the ZooKeeper session, which never retries, and the
 * real {@link dev.lockstep.store.tree.Tree} on it.
 */
@NullMarked
package dev.lockstep.connection;

import org.jspecify.annotations.NullMarked;
