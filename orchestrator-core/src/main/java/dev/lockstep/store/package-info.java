/**
 * Reads and writes what Lockstep stores in ZooKeeper. {@link dev.lockstep.store.Layout} lists the paths, {@link
 * dev.lockstep.store.Codec} encodes the values, and each kind of stored data has a class of its own. All of them work
 * on a {@link dev.lockstep.store.tree.Tree}, so they also run in a simulation. Internal.
 */
@NullMarked
package dev.lockstep.store;

import org.jspecify.annotations.NullMarked;
