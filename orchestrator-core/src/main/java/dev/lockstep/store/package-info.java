/**
 * What Lockstep keeps in ZooKeeper: the layout, the encoding, paging and fenced transactions, with a class
 * per noun. All of it works on a {@link dev.lockstep.store.tree.Tree}, so it runs the same in a simulation. Internal.
 */
@NullMarked
package dev.lockstep.store;

import org.jspecify.annotations.NullMarked;
