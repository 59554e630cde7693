/**
 * The interface to ZooKeeper that the rest of Lockstep uses, so that a simulation can replace it, with its exceptions
 * and fenced transactions. Internal.
 */
@NullMarked
package dev.lockstep.store.tree;

import org.jspecify.annotations.NullMarked;
