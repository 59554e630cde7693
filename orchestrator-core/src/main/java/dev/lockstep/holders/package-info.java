/**
 * Knows which agents, or which artifact store, hold a cluster's blobs: it finds them, makes second copies, and counts the
 * copies that are left.
 */
@NullMarked
package dev.lockstep.holders;

import org.jspecify.annotations.NullMarked;
