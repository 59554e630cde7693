/**
 * The few ZooKeeper operations that Lockstep uses, as an interface that a simulation can implement too; their failures;
 * and fenced transactions. Internal.
 */
@NullMarked
package dev.lockstep.store.tree;

import org.jspecify.annotations.NullMarked;
