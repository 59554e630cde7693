/** Finds and signals all the processes that descend from one launch. Internal. */
@NullMarked
package dev.lockstep.process.tree;

import org.jspecify.annotations.NullMarked;
